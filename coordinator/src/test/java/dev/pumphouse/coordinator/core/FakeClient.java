package dev.pumphouse.coordinator.core;

import com.google.protobuf.ByteString;
import dev.pumphouse.common.protocol.OutcomeBatchBuilder;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.proto.Call;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.ClientFrame;
import dev.pumphouse.proto.ClientHello;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Close;
import dev.pumphouse.proto.Define;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.OutcomeAck;
import dev.pumphouse.proto.RetrySpec;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.Stop;
import dev.pumphouse.proto.Submit;
import dev.pumphouse.proto.TaskAttributes;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.ToClientFrame;
import dev.pumphouse.proto.WorkerProfile;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Submits tasks that tests refer to by name. Its profile lets workers be reused. */
final class FakeClient extends Peer<ToClientFrame> {
  final List<ClientEvent> events = new ArrayList<>();
  long session;
  private final ClientHello.Builder hello;
  private final Map<String, Long> numbers = new HashMap<>();
  private final Map<Definition, Long> definitions = new HashMap<>();
  private long nextNumber;
  private long sequence;

  FakeClient(Cluster cluster, String id, String sessionName) {
    super(cluster);
    hello =
        ClientHello.newBuilder()
            .setClientId(id)
            .setDescription(id)
            .setSessionName(sessionName)
            .setProfile(WorkerProfile.newBuilder().setMaxTasksPerWorker(1000));
  }

  static Options.Builder newOptions() {
    return Options.newBuilder();
  }

  static Options.Builder newRetryOptions(int attempts, long backoffMillis) {
    return newOptions()
        .setRetry(
            RetrySpec.newBuilder()
                .setAttempts(attempts)
                .setBackoffMillis(backoffMillis)
                .setMaxBackoffMillis(4 * backoffMillis)
                .addCauses(Cause.CAUSE_EXCEPTION)
                .addCauses(Cause.CAUSE_LOST_AGENT));
  }

  /** Changes take effect if they precede the first {@link #connect}. */
  WorkerProfile.Builder getProfileBuilder() {
    return hello.getProfileBuilder();
  }

  ClientHello.Builder getHelloBuilder() {
    return hello;
  }

  void connect() {
    openStream();
    ClientFrame frame = ClientFrame.newBuilder().setHello(hello.setSession(session)).build();
    cluster.runTransaction(core -> core.onClientFrame(stream, frame));
  }

  void disconnect() {
    stopHeartbeats();
    cluster.runTransaction(core -> core.onClientClosed(stream));
  }

  long addDefinition(Definition.Builder definition) {
    return definitions.computeIfAbsent(
        definition.build(),
        built -> {
          long id = nextNumber++;
          send(
              ClientMessage.newBuilder()
                  .setDefine(Define.newBuilder().setDefinition(built.toBuilder().setId(id))));
          return id;
        });
  }

  void submitTasks(String... names) {
    submitTasks(newOptions(), names);
  }

  void submitTasks(Options.Builder options, String... names) {
    for (String name : names) {
      submitTasks(options, TaskAttributes.newBuilder().setName(name));
    }
  }

  void submitExclusive(Options.Builder options, String key, int limit, String... names) {
    for (String name : names) {
      submitTasks(
          options,
          TaskAttributes.newBuilder().setName(name).setExclusionKey(key).setExclusionLimit(limit));
    }
  }

  void submitKeyed(String key) {
    submitTasks(newOptions(), TaskAttributes.newBuilder().setName(key).setIdempotencyKey(key));
  }

  void submitTasks(Options.Builder options, TaskAttributes.Builder attributes) {
    long definition = addDefinition(Definition.newBuilder().setOptions(options));
    String key = attributes.getIdempotencyKey();
    long number = key.isEmpty() ? nextNumber++ : Long.MIN_VALUE | key.hashCode();
    numbers.put(attributes.getName(), number);
    send(
        ClientMessage.newBuilder()
            .setSubmit(
                Submit.newBuilder()
                    .setTask(number)
                    .setDefinition(definition)
                    .addArguments(ByteString.EMPTY)
                    .setAttributes(attributes)));
  }

  void submitInput(long definition, long index, String name) {
    numbers.put(name, nextNumber);
    send(
        ClientMessage.newBuilder()
            .setSubmit(
                Submit.newBuilder()
                    .setTask(nextNumber++)
                    .setDefinition(definition)
                    .addArguments(ByteString.EMPTY)
                    .setBatchIndex(index)
                    .setAttributes(TaskAttributes.newBuilder().setName(name))));
  }

  /** Submits {@code count} tasks with the same name. */
  void submitMany(Options.Builder options, String name, int count) {
    long definition = addDefinition(Definition.newBuilder().setOptions(options).setName(name));
    for (int remaining = count; remaining > 0; remaining -= 10_000) {
      submitTogether(definition, 0, Math.min(remaining, 10_000));
    }
  }

  /** Submits {@code count} tasks in one message. */
  void submitTogether(long definition, long firstIndex, int count) {
    long first = nextNumber;
    nextNumber += count;
    send(
        ClientMessage.newBuilder()
            .setSubmit(
                Submit.newBuilder()
                    .setTask(first)
                    .setDefinition(definition)
                    .setBatchIndex(firstIndex)
                    .addAllArguments(Collections.nCopies(count, ByteString.EMPTY))));
  }

  void cancelTask(String name) {
    send(ClientMessage.newBuilder().setStop(Stop.newBuilder().setTask(numbers.get(name))));
  }

  void acknowledgeOutcome(String name) {
    send(
        ClientMessage.newBuilder()
            .setOutcomeAck(OutcomeAck.newBuilder().addTasks(numbers.get(name))));
  }

  void forgetKey(String name) {
    send(
        ClientMessage.newBuilder()
            .setOutcomeAck(OutcomeAck.newBuilder().addTasks(numbers.get(name)).setForget(true)));
  }

  void acknowledgeAllOutcomes() {
    send(
        ClientMessage.newBuilder()
            .setOutcomeAck(
                OutcomeAck.newBuilder()
                    .addAllTasks(
                        events.stream()
                            .flatMap(
                                event -> event.getFinished().getOutcomes().getIdsList().stream())
                            .toList())));
  }

  void setMaxWorkers(int workers) {
    send(ClientMessage.newBuilder().setMaxWorkers(workers));
  }

  void close() {
    send(ClientMessage.newBuilder().setClose(Close.getDefaultInstance()));
  }

  void send(ClientMessage.Builder message) {
    send(ClientFrame.newBuilder().addMessages(message).setSentAt(cluster.getMonotonicMillis()));
  }

  private void send(ClientFrame.Builder frame) {
    sequence += frame.getMessagesCount();
    cluster.runTransaction(core -> core.onClientFrame(stream, frame.setSequence(sequence).build()));
  }

  String getTaskId(String name) {
    return Protocol.formatTaskId(session, numbers.get(name));
  }

  State getState(String name) {
    return cluster.getTaskDetail(getTaskId(name)).getTask().getState();
  }

  String explainState(String name) {
    return cluster.getTaskDetail(getTaskId(name)).getWhy();
  }

  /** Returns every outcome that this client has received for the task. */
  List<TaskOutcome> listOutcomes(String name) {
    List<TaskOutcome> received = new ArrayList<>();
    for (ClientEvent event : events) {
      OutcomeBatchBuilder.forEach(
          event.getFinished().getOutcomes(),
          (task, outcome) -> {
            if (task == numbers.get(name)) {
              received.add(outcome);
            }
          });
    }
    return received;
  }

  List<Call> listCalls() {
    return events.stream().filter(ClientEvent::hasCall).map(ClientEvent::getCall).toList();
  }

  @Override
  void sendHeartbeat(CoordinatorCore core) {
    core.onClientFrame(stream, ClientFrame.getDefaultInstance());
  }

  @Override
  void onFrame(ToClientFrame frame) {
    if (frame.hasWelcome()) {
      session = frame.getWelcome().getSession();
      nextNumber = Math.max(nextNumber, frame.getWelcome().getNextNumber());
    }
    events.addAll(frame.getEventsList());
  }
}
