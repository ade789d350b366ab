package dev.pumphouse.client.core.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.TestSession;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.core.tasks.TaskSettings;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskAttributes;
import java.util.List;
import org.junit.jupiter.api.Test;

class SubmitControllerTest {
  private final TestSession client = new TestSession("", /* explicit= */ false, 2);

  private TaskRecord submitWithKey(String key) {
    TaskAttributes attributes = TaskAttributes.newBuilder().setIdempotencyKey(key).build();
    return client.submits.submitTask(
        TestSession.encodeTask(""),
        new TaskSettings(Options.getDefaultInstance(), attributes),
        null);
  }

  @Test
  void tasksWithOneFunctionShareADefinition() {
    client.submitTask();
    client.submitTask();

    assertThat(client.takeMessages()).filteredOn(ClientMessage::hasDefine).hasSize(1);
  }

  @Test
  void liveTasksDelayASubmitAndUnreadOutcomesBlockIt() {
    List<TaskRecord> tasks = List.of(client.submitTask(), client.submitTask());
    assertThat(client.submits.hasCapacity()).isFalse();
    assertThat(client.submits.isBlockedByUnreadOutcomes()).isFalse();

    tasks.forEach(task -> client.endTask(task.number, State.STATE_COMPLETED));
    assertThat(client.submits.isBlockedByUnreadOutcomes()).isTrue();
    assertThat(client.submits.createCapacityError())
        .hasMessageContainingAll("2 results are unread", "maxPendingTasks(2)");

    client.reads.discardOutcome(tasks.get(0));
    assertThat(client.submits.hasCapacity()).isTrue();
  }

  @Test
  void repeatedKeyReturnsItsTaskOrFollowsTheAcknowledgementOfAPurgedOne() {
    TaskRecord task = submitWithKey("order 1");
    assertThat(submitWithKey("order 1")).isSameAs(task);
    client.endTask(task.number, State.STATE_COMPLETED);
    client.takeMessages();

    client.reads.discardOutcome(task);

    assertThat(submitWithKey("order 1").number).isEqualTo(task.number);
    assertThat(client.takeMessages())
        .map(ClientMessage::getMessageCase)
        .containsExactly(ClientMessage.MessageCase.OUTCOME_ACK, ClientMessage.MessageCase.SUBMIT);
  }

  @Test
  void liveTasksOfALostSessionEndLost() {
    TaskRecord task = client.submitTask();

    client.session.endLiveTasks("the lease expired");

    assertThat(task.getState()).isEqualTo(TaskState.LOST);
    assertThatThrownBy(() -> client.table.markStarted(task, 1))
        .hasMessageContaining("from LOST to RUNNING");
  }
}
