package dev.pumphouse.coordinator.core;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.proto.AgentFrame;
import dev.pumphouse.proto.AgentMessage;
import dev.pumphouse.proto.AgentSpec;
import dev.pumphouse.proto.BatchCheckpointQuery;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.ClientFrame;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Counts;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.ScheduleSpec;
import dev.pumphouse.proto.StopTaskRequest;
import dev.pumphouse.proto.TaskFilter;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.TaskQuery;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** The core rejects or handles any message from a peer or an admin, and can be restored. */
class RandomInputTest {
  private static final List<Long> NUMBERS =
      List.of(
          0L,
          1L,
          1L,
          2L,
          2L,
          3L,
          4L,
          5L,
          200L,
          60_000L,
          -1L,
          -2L,
          (long) Integer.MAX_VALUE,
          1L << 31,
          (1L << 62) - 1,
          Long.MAX_VALUE,
          Long.MIN_VALUE);
  private static final List<String> TEXTS =
      List.of("", "a", "a", "b", "k=v", "1-2", "1-3", "* * * * *", "UTC", "\0", "é".repeat(300));

  private Random random;

  @Test
  void messagesFilledAtRandomNeverStopTheCore() {
    for (int seed = 0; seed < 300; seed++) {
      random = new Random(new SplittableRandom(seed).nextLong());
      try {
        runRandomSteps(new Cluster());
      } catch (RuntimeException e) {
        throw new AssertionError("seed " + seed + " stops the core", e);
      }
    }
  }

  private void runRandomSteps(Cluster cluster) {
    FakeClient client = cluster.connectClient("a");
    FakeAgent agent = cluster.connectAgent("a", random.nextInt(3), "k=v");
    for (int step = 0; step < 200; step++) {
      switch (random.nextInt(10)) {
        case 0, 1, 2 -> client.send(fillRandomly(ClientMessage.newBuilder()));
        case 3 -> submitRandomTask(client);
        case 4, 5 -> sendAgentMessage(agent);
        case 6, 7 -> sendAdminRequest(cluster);
        case 8 -> sendRandomHellos(cluster);
        default -> cluster.suspendFor(random.nextInt(7000));
      }
      if (random.nextInt(60) == 0) {
        cluster.compactJournal();
      } else if (random.nextInt(60) == 0) {
        restartAndCompare(cluster);
        client.connect();
        agent.connect();
      }
      if (client.rejection != null || client.events.stream().anyMatch(ClientEvent::hasClosed)) {
        client = cluster.connectClient("a");
      }
      if (agent.rejection != null) {
        agent.connect();
      }
    }
    restartAndCompare(cluster);
  }

  private static void restartAndCompare(Cluster cluster) {
    Counts before = cluster.callAdminApi(AdminApi::getStatus).getCounts();
    cluster.restartAfter(0);
    assertThat(cluster.callAdminApi(AdminApi::getStatus).getCounts().getCompleted())
        .isEqualTo(before.getCompleted());
  }

  private void submitRandomTask(FakeClient client) {
    Options.Builder options = fillRandomly(Options.newBuilder()).clearLabels();
    if (random.nextBoolean()) {
      client.submitExclusive(options, pickRandom(TEXTS), pickRandom(NUMBERS).intValue(), "task");
    } else {
      client.submitInput(
          client.addDefinition(fillRandomly(Definition.newBuilder()).setOptions(options)),
          random.nextInt(2),
          "task");
    }
  }

  private void sendAgentMessage(FakeAgent agent) {
    AgentMessage.Builder message = fillRandomly(AgentMessage.newBuilder());
    if (!agent.heldAttempts.isEmpty()) {
      FakeAgent.HeldAttempt attempt = pickRandom(agent.heldAttempts);
      message.setAttemptId(attempt.attemptId()).setSlot(attempt.slot());
      if (message.hasCall()) {
        message.getCallBuilder().setAttemptId(attempt.attemptId());
      } else if (random.nextBoolean()) {
        message.setOutcomes(
            FakeAgent.toOutcomeBatch(
                attempt.attemptId(), fillRandomly(TaskOutcome.newBuilder()).clearStoredBytes()));
        agent.heldAttempts.remove(attempt);
      }
    }
    agent.send(message);
  }

  private void sendRandomHellos(Cluster cluster) {
    FakeAgent agent = new FakeAgent(cluster, AgentSpec.getDefaultInstance());
    agent.openStream();
    cluster.runTransaction(
        core -> core.onAgentFrame(agent.stream, fillRandomly(AgentFrame.newBuilder()).build()));
    FakeClient client = new FakeClient(cluster, "", "");
    client.openStream();
    cluster.runTransaction(
        core -> core.onClientFrame(client.stream, fillRandomly(ClientFrame.newBuilder()).build()));
  }

  private void sendAdminRequest(Cluster cluster) {
    List<Function<AdminApi, Message>> requests =
        List.of(
            admin -> admin.listTasks(fillRandomly(TaskFilter.newBuilder()).build()),
            admin -> admin.getTask(fillRandomly(TaskQuery.newBuilder()).build()),
            admin -> admin.stopTask(fillRandomly(StopTaskRequest.newBuilder()).build()),
            admin ->
                admin.getBatchCheckpoint(fillRandomly(BatchCheckpointQuery.newBuilder()).build()),
            admin -> admin.saveSchedule(fillRandomly(ScheduleSpec.newBuilder()).build()),
            admin ->
                admin.saveSchedule(
                    fillRandomly(ScheduleSpec.newBuilder())
                        .setName("a")
                        .clearProfile()
                        .clearTimeoutMillis()
                        .setEveryMillis(1000)
                        .build()),
            admin -> admin.triggerSchedule(pickRandom(TEXTS)),
            admin -> admin.setSchedulePaused(pickRandom(TEXTS), random.nextBoolean()),
            admin -> admin.removeSchedule(pickRandom(TEXTS)),
            admin -> admin.removeSession(pickRandom(TEXTS)),
            AdminApi::listSchedules,
            AdminApi::listFailureGroups);
    cluster.runTransaction(
        core -> {
          try {
            assertThat(pickRandom(requests).apply(core.getAdminApi())).isNotNull();
          } catch (RequestRejectedException rejection) {
            assertThat(rejection.getMessage()).isNotBlank();
          }
        });
  }

  /** Sets about half of the fields, and one field of each oneof. */
  private <B extends Message.Builder> B fillRandomly(B builder) {
    List<FieldDescriptor> fields = new ArrayList<>(builder.getDescriptorForType().getFields());
    Collections.shuffle(fields, random);
    for (FieldDescriptor field : fields) {
      if (field.isRepeated()) {
        while (random.nextInt(3) == 0) {
          builder.addRepeatedField(field, createValue(builder, field));
        }
      } else if (random.nextBoolean()) {
        builder.setField(field, createValue(builder, field));
      }
    }
    return builder;
  }

  private Object createValue(Message.Builder parent, FieldDescriptor field) {
    return switch (field.getJavaType()) {
      case INT -> Integer.valueOf(pickRandom(NUMBERS).intValue());
      case LONG -> pickRandom(NUMBERS);
      case BOOLEAN -> random.nextBoolean();
      case STRING -> pickRandom(TEXTS);
      case BYTE_STRING -> ByteString.copyFromUtf8(pickRandom(TEXTS));
      case ENUM ->
          field
              .getEnumType()
              .findValueByNumberCreatingIfUnknown(
                  random.nextInt(field.getEnumType().getValues().size() + 1));
      case MESSAGE -> fillRandomly(parent.newBuilderForField(field)).build();
      case FLOAT, DOUBLE -> throw new AssertionError("the protocol has no fractions: " + field);
    };
  }

  private <T> T pickRandom(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
