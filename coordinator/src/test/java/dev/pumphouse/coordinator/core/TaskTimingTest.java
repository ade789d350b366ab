package dev.pumphouse.coordinator.core;

import static dev.pumphouse.coordinator.core.FakeClient.newOptions;
import static dev.pumphouse.coordinator.core.FakeClient.newRetryOptions;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.coordinator.core.state.MemoryUsage.Category;
import dev.pumphouse.proto.StartFailure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskAttributes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A task's delay and deadline. */
class TaskTimingTest {
  private final Cluster cluster = new Cluster();
  private final FakeAgent agent = cluster.connectAgent("one", 1);
  private final FakeClient client = cluster.connectClient("service");

  private static TaskAttributes.Builder newAttributes(String name) {
    return TaskAttributes.newBuilder().setName(name);
  }

  private void restart(long downMillis, boolean fromSnapshot) {
    if (fromSnapshot) {
      cluster.compactJournal();
    }
    cluster.restartAfter(downMillis);
    agent.connect();
    client.connect();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void delayCountsTheTimeOfARestart(boolean fromSnapshot) {
    client.submitTasks(newOptions(), newAttributes("later").setDelayMillis(10_000));
    restart(4000, fromSnapshot);

    assertThat(client.explainState("later")).isEqualTo("it has a delay of 10s, which ends in 6s");
    assertThat(cluster.callAdminApi(AdminApi::getStatus).getOldestWaitingMillis()).isZero();
    cluster.advanceTime(5999);
    assertThat(agent.listTaskNames()).isEmpty();
    cluster.advanceTime(1);
    assertThat(agent.listTaskNames()).containsExactly("later");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void deadlineCountsQueueTimeAndARestart(boolean fromSnapshot) {
    client.submitTasks("blocker");
    client.submitTasks(newOptions(), newAttributes("request").setDeadlineMillis(5000));
    restart(2000, fromSnapshot);

    cluster.advanceTime(2999);
    assertThat(client.getState("request")).isEqualTo(State.STATE_QUEUED);
    cluster.advanceTime(1);
    assertThat(client.getState("request")).isEqualTo(State.STATE_TIMED_OUT);
    assertThat(client.explainState("request"))
        .isEqualTo(
            "the task's deadline of 5s passed while it was queued: the one slot that could run it"
                + " is busy");
    agent.completeTask("blocker");
    assertThat(agent.listTaskNames()).isEmpty();
  }

  @Test
  void taskWhoseDelayHasJustEndedHidesNoLongerWait() {
    client.submitTasks("blocker");
    client.submitTasks(newOptions(), newAttributes("later").setDelayMillis(4000));
    client.submitTasks("queued");

    cluster.advanceTime(5000);

    assertThat(cluster.callAdminApi(AdminApi::getStatus).getOldestWaitingMillis()).isEqualTo(5000);
  }

  @Test
  void backoffCountsATimerUnlessADelayAlreadyDid() {
    long[] growthBytes = new long[2];
    for (int delayMillis = 0; delayMillis < 2; delayMillis++) {
      String name = "task" + delayMillis;
      client.submitTasks(
          newRetryOptions(2, 60_000), newAttributes(name).setDelayMillis(delayMillis));
      cluster.advanceTime(1);
      long earlierBytes = cluster.getMemoryUsage().getBytes(Category.PENDING);
      agent.failTask(name);
      growthBytes[delayMillis] = cluster.getMemoryUsage().getBytes(Category.PENDING) - earlierBytes;
    }

    assertThat(growthBytes[0] - growthBytes[1]).as("the bytes of a timer").isEqualTo(110);
  }

  @Test
  void deadlineSpansRetries() {
    client.submitTasks(newRetryOptions(10, 1000), newAttributes("request").setDeadlineMillis(3000));
    agent.failTask("request");
    cluster.advanceTime(2500);
    assertThat(agent.findAttempt("request").assign().getTaskRemainingMillis())
        .isBetween(1500L, 2000L);

    agent.failTask("request");
    cluster.advanceTime(500);
    assertThat(client.getState("request")).isEqualTo(State.STATE_TIMED_OUT);
    assertThat(client.explainState("request")).endsWith("The last failure: it broke");
    cluster.advanceTime(10_000);
    assertThat(agent.listTaskNames()).isEmpty();
  }

  @Test
  void attemptThatEndsPastTheDeadlineKeepsItsFailureAndIsNotRetried() {
    client.submitTasks(newRetryOptions(10, 0), newAttributes("request").setDeadlineMillis(1000));
    cluster.advanceTime(1050);
    agent.failTask("request");

    assertThat(client.explainState("request")).isEqualTo("it broke");
  }

  @Test
  void taskThatTheClientCouldNotSendInTimeNeverStarts() {
    long submittedAt = cluster.getMonotonicMillis();
    cluster.advanceTime(2000);
    client.submitTasks(
        newOptions(),
        newAttributes("late").setDeadlineMillis(1500).setClientSubmittedAt(submittedAt));

    assertThat(client.getState("late")).isEqualTo(State.STATE_TIMED_OUT);
    assertThat(agent.listTaskNames()).isEmpty();
  }

  @Test
  void deadlineDoesNotWaitForTheLeaseOfADisconnectedAgent() {
    client.submitTasks(newOptions(), newAttributes("request").setDeadlineMillis(5000));
    agent.disconnect();
    cluster.advanceTime(5000);

    assertThat(client.explainState("request"))
        .isEqualTo("the task's deadline of 5s passed while its agent one was disconnected");
  }

  @Test
  void exclusionKeyOutlastsTheDeadlineOnADisconnectedAgent() {
    client.submitTasks(
        newOptions(), newAttributes("request").setDeadlineMillis(5000).setExclusionKey("ledger"));
    agent.disconnect();
    cluster.advanceTime(10_000);

    assertThat(client.getState("request")).isEqualTo(State.STATE_RUNNING);
  }

  @Test
  void settingTheWallClockMovesNeitherTimer() {
    client.submitTasks(
        newOptions(), newAttributes("request").setDelayMillis(1000).setDeadlineMillis(3000));
    cluster.shiftWallClock(3_600_000);
    cluster.advanceTime(1000);

    assertThat(agent.findAttempt("request").assign().getTaskRemainingMillis()).isEqualTo(2000);
  }

  @Test
  void failedWorkerStartSparesDelayedTasks() {
    client.submitTasks("now");
    client.submitTasks(newOptions(), newAttributes("tomorrow").setDelayMillis(86_400_000));
    agent.failToStart("now", StartFailure.START_FAILURE_NONE);

    assertThat(client.getState("now")).isEqualTo(State.STATE_FAILED);
    assertThat(client.getState("tomorrow")).isEqualTo(State.STATE_QUEUED);
  }
}
