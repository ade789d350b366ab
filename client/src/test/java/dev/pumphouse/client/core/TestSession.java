package dev.pumphouse.client.core;

import com.google.protobuf.ByteString;
import dev.pumphouse.client.core.acks.OutcomeReadTracker;
import dev.pumphouse.client.core.session.SessionCore;
import dev.pumphouse.client.core.session.SubmitController;
import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.client.core.tasks.SessionLimits;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.core.tasks.TaskSettings;
import dev.pumphouse.client.core.tasks.TaskTable;
import dev.pumphouse.common.protocol.OutcomeBatchBuilder;
import dev.pumphouse.proto.CapacityStatus;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.ClientFrame;
import dev.pumphouse.proto.ClientHello;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.ClientWelcome;
import dev.pumphouse.proto.Finished;
import dev.pumphouse.proto.FrameAck;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.LeaseSettings;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.ToClientFrame;
import java.util.ArrayList;
import java.util.List;

/** A {@link SessionCore} with a fake clock, whose coordinator is scripted by the test. */
public final class TestSession {
  public static final long HEARTBEAT_MILLIS = 1000;
  private static final int SLOT_COUNT = 2;
  private static final byte[] FUNCTION = {1};

  public final SessionCore session;
  public final ClientCore core;
  public final TaskTable table;
  public final OutcomeReadTracker reads;
  public final SubmitController submits;
  public final List<IncomingCall> calls = new ArrayList<>();
  public long nowMillis;

  private final List<ClientFrame> frames = new ArrayList<>();
  private long outcomeSequence;

  public static TestSession openAnonymous() {
    return new TestSession("", /* explicit= */ false, 1000);
  }

  public static TestSession openNamed() {
    return new TestSession("jobs", /* explicit= */ false, 1000);
  }

  public static TestSession openExplicit(int maxPendingTasks) {
    return new TestSession("jobs", /* explicit= */ true, maxPendingTasks);
  }

  public TestSession(String name, boolean explicit, int maxPendingTasks) {
    session =
        new SessionCore(
            ClientHello.newBuilder().setSessionName(name).build(),
            new SessionLimits(maxPendingTasks, Integer.MAX_VALUE, 0, Long.MAX_VALUE),
            Options.getDefaultInstance(),
            explicit,
            () -> nowMillis,
            new SessionCore.Shell() {

              @Override
              public void onCall(IncomingCall call) {
                calls.add(call);
              }
            });
    core = session.core;
    table = session.table;
    reads = session.reads;
    submits = session.submits;
    core.onStreamOpened(frames::add);
    sendWelcome(0);
    frames.clear();
  }

  /** Opens another stream, on which the coordinator has not yet sent its welcome. */
  public void reopenStream() {
    core.onStreamClosed();
    core.onStreamOpened(frames::add);
  }

  /** Numbers below 100 are left for the tasks of earlier clients. */
  public void sendWelcome(long storedSequence) {
    core.onFrame(
        ToClientFrame.newBuilder()
            .setWelcome(
                ClientWelcome.newBuilder()
                    .setSession(7)
                    .setNextNumber(100)
                    .setSequence(storedSequence)
                    .setLeaseSettings(
                        LeaseSettings.newBuilder().setHeartbeatMillis(HEARTBEAT_MILLIS)))
            .addEvents(
                ClientEvent.newBuilder()
                    .setCapacity(CapacityStatus.newBuilder().setSlots(SLOT_COUNT)))
            .build());
  }

  public void sendEvent(ClientEvent.Builder event) {
    core.onFrame(ToClientFrame.newBuilder().addEvents(event).build());
  }

  public void endTask(long number, State state) {
    endTask(number, TaskOutcome.newBuilder().setState(state).build(), /* inNamedBatch= */ false);
  }

  public void endTask(long number, TaskOutcome outcome, boolean inNamedBatch) {
    sendEvent(
        ClientEvent.newBuilder()
            .setFinished(
                Finished.newBuilder()
                    .setSequence(++outcomeSequence)
                    .setName("task")
                    .setInNamedBatch(inNamedBatch)
                    .setOutcomes(new OutcomeBatchBuilder(outcome).add(number, outcome).build())));
  }

  public static EncodedTask encodeTask(String argument) {
    return new EncodedTask(
        Kind.KIND_JAVA, FUNCTION, "task", ByteString.copyFromUtf8(argument), "", null);
  }

  public TaskRecord submitTask() {
    return submits.submitTask(encodeTask(""), TaskSettings.DEFAULTS, null);
  }

  public TaskRecord runTask() {
    TaskRecord task = submitTask();
    endTask(task.number, State.STATE_COMPLETED);
    return task;
  }

  /** Returns the frames that the client has sent since the last call. */
  public List<ClientFrame> takeFrames() {
    List<ClientFrame> taken = List.copyOf(frames);
    frames.clear();
    return taken;
  }

  /** Flushes, confirms and returns the messages that the client has queued since the last call. */
  public List<ClientMessage> takeMessages() {
    List<ClientMessage> messages = new ArrayList<>();
    core.sendAcknowledgements();
    core.requestFlush();
    while (!frames.isEmpty()) {
      ClientFrame frame = frames.remove(0);
      messages.addAll(frame.getMessagesList());
      core.onFrame(
          ToClientFrame.newBuilder()
              .setAck(FrameAck.newBuilder().setSequence(frame.getSequence()))
              .build());
    }
    return messages;
  }

  /** Like {@link #takeMessages}, but returns the numbers of the acknowledged tasks. */
  public List<Long> takeAcks() {
    return takeMessages().stream()
        .flatMap(message -> message.getOutcomeAck().getTasksList().stream())
        .toList();
  }
}
