package dev.pumphouse.embedded.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.ClientCore;
import dev.pumphouse.client.core.IncomingCall;
import dev.pumphouse.client.core.acks.ThreadReads;
import dev.pumphouse.client.core.batch.BatchCheckpoint;
import dev.pumphouse.client.core.batch.BatchEntry;
import dev.pumphouse.client.core.batch.BatchSettings;
import dev.pumphouse.client.core.batch.BatchState;
import dev.pumphouse.client.core.batch.CheckpointEntry;
import dev.pumphouse.client.core.session.SessionCore;
import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.client.core.tasks.SessionLimits;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.core.tasks.TaskSettings;
import dev.pumphouse.common.protocol.OutcomeBatchBuilder;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.transport.StreamHandler;
import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.proto.BatchCheckpointPage;
import dev.pumphouse.proto.BatchCheckpointQuery;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.ClientFrame;
import dev.pumphouse.proto.ClientHello;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.LeaseSettings;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.OutcomeAck;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.proto.TaskAttributes;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.ToClientFrame;
import dev.pumphouse.proto.WorkerProfile;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Consumer;

/**
 * An application on the real client core, which closes, crashes or freezes, and starts again. In a
 * named session it also resumes a batch.
 */
final class SimulatedClient {
  private static final int BATCH_SIZE = 60;
  private static final String BATCH_NAME = "files";
  private static final byte[] NO_FUNCTION = {};

  private final Simulation simulation;
  private final String sessionName;
  private int processCount;
  private ClientProcess process;
  private long outageEndMillis;

  SimulatedClient(Simulation simulation, String sessionName) {
    this.simulation = simulation;
    this.sessionName = sessionName;
  }

  void step() {
    if (simulation.now < outageEndMillis) {
      return;
    }
    if (process == null) {
      process = new ClientProcess("client " + sessionName + "#" + ++processCount);
    }
    process.step();
    if (process.core.isCloseConfirmed()) {
      simulation.recordCoverage(Simulation.CoverageEvent.CLOSED);
    }
    if (process.link.rejection != null
        || process.core.isCloseConfirmed()
        || simulation.shouldInjectFault(0.08)) {
      process.link.abandon();
      process = null;
      outageEndMillis = simulation.pickOutageEndMillis();
    } else if (simulation.shouldInjectFault(0.05)) {
      outageEndMillis = simulation.pickOutageEndMillis();
    }
  }

  boolean isSettled() {
    return process != null
        && process.core.getLeaseSettings() != null
        && !process.core.isClosing()
        && !process.link.precedesRestore()
        && !process.batchRestored
        && process.unstoredSubmits.isEmpty()
        && process.session.table.getLiveCount() == 0
        && (sessionName.isEmpty() || (process.batch != null && !process.batch.isOpen()));
  }

  private static EncodedTask encodeJob(Job job) {
    return new EncodedTask(Kind.KIND_JAVA, NO_FUNCTION, "", job.toArgument(), "", null);
  }

  private record UnstoredSubmit(long sequence, Job job) {}

  /** One process of the application. Checks each frame that passes between its core and link. */
  private final class ClientProcess
      implements SessionCore.Shell, StreamHandler<ClientFrame, ToClientFrame> {
    final SessionCore session;
    final ClientCore core;
    final SimulatedLink<ClientFrame, ToClientFrame> link;

    /** A repeated key has the sequence of its first submit, and so comes out of order. */
    final PriorityQueue<UnstoredSubmit> unstoredSubmits =
        new PriorityQueue<>(Comparator.comparingLong(UnstoredSubmit::sequence));

    BatchState<Job> batch;
    boolean batchRestored;
    int restoreCount;

    private final Set<Long> receivedOutcomes = new HashSet<>();
    private final Set<Long> redeliveredTasks = new HashSet<>();
    private final Set<Long> endedTasks = new HashSet<>();

    /** The completed tasks whose results the application has not finished with. */
    private final Set<Long> unprocessedResults = new HashSet<>();

    private final ArrayDeque<IncomingCall> calls = new ArrayDeque<>();
    private final ThreadReads thread = new ThreadReads();
    private long syncSequence;
    private BatchCheckpoint checkpoint;
    private BatchEntry<Job> entryInProgress;

    ClientProcess(String id) {
      ClientHello.Builder hello =
          ClientHello.newBuilder()
              .setClientId(id)
              .setSessionName(sessionName)
              .setMaxWorkers(simulation.drawOneIn(3) ? 2 : 0)
              .setProfile(
                  WorkerProfile.newBuilder()
                      .setMaxTasksPerWorker(100 + processCount)
                      .setMinWarmWorkers(
                          simulation.drawOneIn(3) ? simulation.random.nextInt(1, 5) : 0)
                      .setCallTimeoutMillis(800));
      // No task is retained after its read, so that a repeated key reaches the coordinator.
      SessionLimits limits = new SessionLimits(1000, Integer.MAX_VALUE, 0, 0);
      session =
          new SessionCore(
              hello.build(),
              limits,
              Options.getDefaultInstance(),
              /* explicitAcknowledgement= */ false,
              () -> simulation.now,
              this);
      core = session.core;
      link =
          new SimulatedLink<>(
              simulation, this, CoordinatorCore::onClientFrame, CoordinatorCore::onClientClosed);
    }

    void step() {
      link.step();
      while (!calls.isEmpty() && simulation.drawOneIn(3)) {
        IncomingCall call = calls.remove();
        if (core.calls.claimCall(call)) {
          simulation.invariants.onCallHandled(call.call, List.of(this, restoreCount, call.task));
          core.calls.answerCall(call, call.call.getArguments());
        }
      }
      if (core.isCaughtUp() && !core.isClosing()) {
        runApplication();
      }
      core.tick();
    }

    private void runApplication() {
      if (!simulation.drawOneIn(8)) {
        session.reads.pollCompleted(thread, task -> task).forEach(this::processOutcome);
      }
      if (simulation.shouldOccur(2.5)) {
        submitJob();
      }
      if (simulation.shouldOccur(0.8)) {
        stopRandomTask();
      }
      if (batch != null) {
        consumeBatch();
      }
      if (!sessionName.isEmpty() && (simulation.isFaultPhaseOver() || simulation.shouldOccur(1))) {
        feedBatch();
      }
      if (!core.isClosing() && simulation.shouldOccur(0.05)) {
        session.close();
      }
    }

    private void processOutcome(TaskRecord task) {
      unprocessedResults.remove(task.number);
      session.acks.releaseSpilledValue(task);
    }

    private void submitJob() {
      TaskAttributes.Builder attributes = TaskAttributes.newBuilder();
      int limit = simulation.random.nextInt(4) % 3;
      String name = simulation.invariants.createJobName();
      int key = simulation.random.nextInt(12);
      if (key < 3) {
        name = "key " + key + " of " + core.getSessionId();
        attributes.setIdempotencyKey(name).setName("x".repeat(4000)); // Fills a small memory limit.
      }
      Job job =
          simulation.invariants.addJob(
              new Job(
                  name,
                  simulation.random.nextInt(simulation.drawOneIn(6) ? 2500 : 150),
                  simulation.drawOneIn(2) ? simulation.random.nextInt(4) : 0,
                  simulation.drawOneIn(2) ? 1 : 3,
                  limit == 0 ? "" : "lock " + limit,
                  limit));
      Options.Builder options =
          Job.createOptions(job.attempts()).setPriority(simulation.random.nextInt(3) - 1);
      if (simulation.drawOneIn(6)) {
        options.addLabels("gpu=true");
      }
      if (attributes.getIdempotencyKey().isEmpty() && simulation.drawOneIn(3)) {
        attributes
            .setDelayMillis(simulation.drawOneIn(2) ? simulation.random.nextInt(1500) : 0)
            .setDeadlineMillis(simulation.drawOneIn(2) ? simulation.random.nextInt(3000) : 0);
        simulation.invariants.onTimedSubmit(
            job, attributes.getDelayMillis(), attributes.getDeadlineMillis());
      }
      attributes.setExclusionKey(job.exclusionKey()).setExclusionLimit(job.exclusionLimit());
      TaskRecord task =
          session.submits.submitTask(
              encodeJob(job), new TaskSettings(options.build(), attributes.build()), null);
      if (!task.isDone() && receivedOutcomes.contains(task.number)) {
        simulation.recordCoverage(Simulation.CoverageEvent.KEY_REPEATED);
      }
      if (!core.isStored(task.submitSequence)) {
        unstoredSubmits.add(new UnstoredSubmit(task.submitSequence, job));
      }
    }

    private void stopRandomTask() {
      List<TaskRecord> live = session.table.listTasks(task -> !task.isDone());
      if (!live.isEmpty()) {
        session.submits.requestStop(
            live.get(simulation.random.nextInt(live.size())),
            StopSpec.newBuilder().setKill(simulation.drawOneIn(2)).build());
      }
    }

    /** Most inputs are very short, so that they are prefetched, and a few are slow. */
    private void feedBatch() {
      if (batchRestored) {
        abandonRestoredBatch();
        return;
      }
      if (batch == null && !startBatch()) {
        return;
      }
      while (batch.needsInput(/* consumerWaiting= */ true)) {
        long index = batch.getNextIndex();
        if (index == BATCH_SIZE) {
          batch.endInputs(/* complete= */ true);
          return;
        }
        Job job =
            simulation.invariants.addJob(
                new Job(
                    sessionName + Job.BATCH_INPUT_MARKER + index,
                    simulation.drawOneIn(15) ? 400 : 0,
                    0,
                    1,
                    "",
                    0));
        EncodedTask encoded = encodeJob(job);
        CheckpointEntry earlier = checkpoint.checkInput(index, encoded, job);
        batch.addInput(job, encoded, earlier);
        if (earlier == null) {
          List<TaskRecord> tasks = session.table.listTasks(task -> true);
          unstoredSubmits.add(new UnstoredSubmit(tasks.get(tasks.size() - 1).submitSequence, job));
        }
      }
    }

    /** Either this process or the next resumes the batch, once its iterator has thrown. */
    private void abandonRestoredBatch() {
      batch.endInputs(/* complete= */ false);
      if (simulation.drawOneIn(10)) {
        session.close();
      } else if (!batch.isOpen() && entryInProgress == null) {
        simulation.recordCoverage(Simulation.CoverageEvent.RESTORED_BATCH_RERUN);
        batch.close();
        batch = null;
        batchRestored = false;
        core.sendAcknowledgements();
        syncSequence =
            core.sendMessage(
                ClientMessage.newBuilder().setOutcomeAck(OutcomeAck.getDefaultInstance()));
      }
    }

    /** A real client waits for this before it reads a checkpoint. */
    private boolean isSynchronized() {
      return core.getLeaseSettings() != null
          && unstoredSubmits.isEmpty()
          && core.isStored(syncSequence);
    }

    private boolean startBatch() {
      CoordinatorCore coordinator = simulation.coordinator.getCore();
      if (coordinator == null || link.precedesRestore() || !isSynchronized()) {
        return false;
      }
      BatchCheckpointPage page =
          coordinator
              .getAdminApi()
              .getBatchCheckpoint(
                  BatchCheckpointQuery.newBuilder()
                      .setSession(core.getSessionId())
                      .setBatch(BATCH_NAME)
                      .build());
      if (page.getSize() > 0) {
        simulation.recordCoverage(Simulation.CoverageEvent.BATCH_RESUMED);
      }
      checkpoint = new BatchCheckpoint(BATCH_NAME, page);
      BatchSettings settings =
          new BatchSettings(
              BATCH_NAME,
              TaskSettings.DEFAULTS,
              Map.of(),
              /* inOrder= */ simulation.drawOneIn(2),
              Long.MAX_VALUE,
              /* rerunFailures= */ simulation.drawOneIn(2),
              /* pullInBackground= */ false,
              /* explicitAcknowledgement= */ false,
              BATCH_SIZE,
              /* keyFunction= */ null);
      batch =
          new BatchState<>(
              session,
              settings,
              OptionalLong.of(BATCH_SIZE),
              List.of(),
              () -> simulation.now * 1_000_000);
      return true;
    }

    /** Acts as a loop over the batch, which is often in the middle of an outcome at a crash. */
    private void consumeBatch() {
      do {
        if (entryInProgress != null) {
          processOutcome(entryInProgress.task);
          batch.finishEntry(entryInProgress);
        }
        BatchEntry<Job> unverified = batch.findUnverifiedEntry();
        if (unverified != null) {
          assertThat(batch.finishVerification(unverified))
              .as("a valid result runs again")
              .isFalse();
        }
        entryInProgress = batch.takeEntry();
      } while (entryInProgress != null && !simulation.drawOneIn(8));
    }

    @Override
    public void onCall(IncomingCall call) {
      calls.add(call);
    }

    @Override
    public void onStateChanged() {
      while (!unstoredSubmits.isEmpty() && core.isStored(unstoredSubmits.element().sequence())) {
        Job job = unstoredSubmits.remove().job();
        if (!link.precedesRestore()) {
          simulation.invariants.onSubmitAcknowledged(job);
        }
      }
    }

    @Override
    public void onRestored(Runnable resume) {
      batchRestored = batch != null;
      restoreCount++;
      resume.run();
    }

    @Override
    public void onTaskEnded(TaskRecord task) {
      boolean firstEnd = endedTasks.add(task.number);
      boolean mayRepeat =
          task.number < 0 || (restoreCount > 0 && (task.inBatch || !core.isOwnNumber(task.number)));
      if (!firstEnd && !mayRepeat) {
        throw new AssertionError("task " + task.number + " ends twice");
      }
      if (task.getResult().outcome.getFailure().getMessage().contains("restored")) {
        simulation.recordCoverage(Simulation.CoverageEvent.RESTORE_FORGOT_TASK);
      }
      if (firstEnd && task.getState() == TaskState.COMPLETED && task.number > 0) {
        unprocessedResults.add(task.number);
      } else if (task.getState() != TaskState.COMPLETED) {
        unprocessedResults.remove(task.number); // A restore has undone any earlier result.
      }
    }

    @Override
    public void onStreamOpened(Consumer<ClientFrame> stream) {
      core.onStreamOpened(
          frame -> {
            frame.getMessagesList().forEach(this::checkSentMessage);
            stream.accept(frame);
          });
    }

    private void checkSentMessage(ClientMessage message) {
      if (message.hasRedeliver()) {
        redeliveredTasks.add(message.getRedeliver());
      }
      OutcomeAck ack = message.getOutcomeAck();
      if (core.isNamed() && !Collections.disjoint(unprocessedResults, ack.getTasksList())) {
        throw new AssertionError(ack + " acknowledges a result that has not been processed");
      }
    }

    @Override
    public void onFrame(ToClientFrame frame) {
      long sessionId = frame.hasWelcome() ? frame.getWelcome().getSession() : core.getSessionId();
      if (frame.getWelcome().getRestored()) {
        receivedOutcomes.clear();
        if (frame.getWelcome().getNextNumber() == 1) {
          simulation.recordCoverage(Simulation.CoverageEvent.RESTORE_FORGOT_SESSION);
        }
      }
      for (ClientEvent event : frame.getEventsList()) {
        OutcomeBatchBuilder.forEach(
            event.getFinished().getOutcomes(),
            (task, outcome) -> checkOutcome(sessionId, task, outcome));
      }
      core.onFrame(frame);
    }

    private void checkOutcome(long sessionId, long task, TaskOutcome outcome) {
      ByteString value = outcome.getValue();
      if (outcome.getStoredBytes() > 0) {
        simulation.recordCoverage(Simulation.CoverageEvent.RESULT_SPILLED);
        value = simulation.coordinator.getBlob(Protocol.getResultBlobName(sessionId, task));
      }
      // A client that has lost its session may still get old frames, whose results are deleted.
      if (link.precedesRestore()) {
        simulation.invariants.onStaleOutcomeDelivered(Protocol.formatTaskId(sessionId, task));
      } else if (value != null) {
        simulation.invariants.onOutcomeDelivered(
            Protocol.formatTaskId(sessionId, task), outcome.getState(), value);
      }
      if (!receivedOutcomes.add(task) && task > 0 && !redeliveredTasks.contains(task)) {
        throw new AssertionError("the outcome of " + task + " comes twice");
      }
    }

    @Override
    public void onStreamClosed() {
      core.onStreamClosed();
    }

    @Override
    public LeaseSettings getLeaseSettings() {
      return core.getLeaseSettings();
    }

    @Override
    public void onConnectionFailed(CoordinatorRpcException reason) {
      core.onConnectionFailed(reason);
    }
  }
}
