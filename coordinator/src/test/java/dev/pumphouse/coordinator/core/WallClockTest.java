package dev.pumphouse.coordinator.core;

import static dev.pumphouse.coordinator.core.FakeClient.newRetryOptions;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.pumphouse.proto.Change;
import dev.pumphouse.proto.Commit;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.ScheduleDetail;
import dev.pumphouse.proto.ScheduleRun;
import dev.pumphouse.proto.ScheduleSpec;
import dev.pumphouse.proto.State;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Durations follow the monotonic clock when the wall clock is set, and cron follows the wall. */
class WallClockTest {
  private static final long HOUR_MILLIS = 3_600_000;

  private final Cluster cluster = new Cluster();
  private final FakeAgent agent = cluster.connectAgent("one", 1);
  private final FakeClient client = cluster.connectClient("nightly");

  private void saveSchedule(ScheduleSpec.Builder spec) {
    spec.setName("sync")
        .setDefinition(Definition.newBuilder().setKind(Kind.KIND_SCRIPT))
        .setArgument(ByteString.copyFromUtf8("sync();"));
    cluster.callAdminApi(admin -> admin.saveSchedule(spec.build()));
  }

  private ScheduleDetail getSchedule() {
    return cluster.callAdminApi(admin -> admin.getSchedule("sync"));
  }

  private void assertStartsAfter(long millis, String task) {
    cluster.advanceTime(millis - 1);
    assertThat(agent.listTaskNames()).isEmpty();
    cluster.advanceTime(1);
    assertThat(agent.listTaskNames()).containsExactly(task);
  }

  @ParameterizedTest
  @ValueSource(longs = {-HOUR_MILLIS, HOUR_MILLIS})
  void backoffKeepsItsLength(long stepMillis) {
    client.submitTasks(newRetryOptions(2, 3000), "flaky");
    agent.failTask("flaky");
    String explanation = client.explainState("flaky");
    cluster.shiftWallClock(stepMillis);

    assertThat(client.explainState("flaky")).isEqualTo(explanation).contains("the next starts in");
    assertThat(agent.listTaskNames()).isEmpty();
    cluster.advanceTime(6000);
    assertThat(agent.listTaskNames()).containsExactly("flaky");
  }

  @ParameterizedTest
  @ValueSource(longs = {-HOUR_MILLIS, HOUR_MILLIS})
  void periodKeepsItsLength(long stepMillis) {
    saveSchedule(ScheduleSpec.newBuilder().setEveryMillis(10_000));
    cluster.advanceTime(4000);
    cluster.shiftWallClock(stepMillis);

    assertStartsAfter(6000, "sync");
    assertThat(getSchedule().getHistoryList()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(longs = {-HOUR_MILLIS, HOUR_MILLIS})
  void deadlineOfAWaitingRunKeepsItsLength(long stepMillis) {
    client.submitTasks("holds the slot");
    saveSchedule(ScheduleSpec.newBuilder().setEveryMillis(10_000).setTimeoutMillis(5000));
    cluster.advanceTime(11_000);
    cluster.shiftWallClock(stepMillis);

    cluster.advanceTime(3999);
    assertThat(getSchedule().getHistoryList()).isEmpty();
    cluster.advanceTime(1);
    assertThat(getSchedule().getHistoryList())
        .extracting(ScheduleRun::getState)
        .containsExactly(State.STATE_TIMED_OUT);
  }

  @Test
  void cronFollowsTheWallClock() {
    saveSchedule(ScheduleSpec.newBuilder().setCron("0 13 * * *"));
    cluster.shiftWallClock(HOUR_MILLIS - 2000);

    assertStartsAfter(2000, "sync");
  }

  @Test
  void clockSetBackWhileDownDelaysByAtMostOnePeriodOrTheMaximumBackoff() {
    saveSchedule(ScheduleSpec.newBuilder().setEveryMillis(20_000));
    client.submitTasks(newRetryOptions(2, 3000), "flaky");
    agent.failTask("flaky");
    cluster.shiftWallClock(-HOUR_MILLIS);
    cluster.restartAfter(0);
    agent.connect();

    assertStartsAfter(12_000, "flaky");
    agent.completeTask("flaky");
    assertStartsAfter(8000, "sync");
  }

  /**
   * Restarts on the journal that a coordinator which accepted the edited spec would have written.
   */
  private void restartWithStoredSpec(UnaryOperator<ScheduleSpec.Builder> edit) {
    cluster
        .getJournal()
        .replaceAll(
            commit -> {
              Commit.Builder edited = commit.toBuilder();
              edited.getChangesBuilderList().stream()
                  .filter(Change.Builder::hasScheduleSaved)
                  .forEach(
                      change ->
                          change.setScheduleSaved(
                              edit.apply(change.getScheduleSaved().toBuilder())));
              return edited.build();
            });
    cluster.restartAfter(0);
    agent.connect();
  }

  @Test
  void storedScheduleInAnUnknownZoneIsSuspendedUntilACoordinatorKnowsTheZone() {
    saveSchedule(ScheduleSpec.newBuilder().setCron("* * * * *"));
    restartWithStoredSpec(spec -> spec.setZone("Mars/Olympus"));
    cluster.advanceTime(90_000);

    assertThat(agent.listTaskNames()).isEmpty();
    assertThat(getSchedule().getSchedule().getWhen())
        .contains("suspended", "\"Mars/Olympus\" is not a time zone");
    assertThat(getSchedule().getSchedule().getNextList()).isEmpty();

    cluster.compactJournal();
    restartWithStoredSpec(spec -> spec.setZone("UTC"));
    assertThat(agent.listTaskNames()).containsExactly("sync");
  }

  @Test
  void storedPeriodOutsideTheLimitsOfThisReleaseStillRuns() {
    saveSchedule(ScheduleSpec.newBuilder().setEveryMillis(10_000));
    restartWithStoredSpec(spec -> spec.setEveryMillis(50));

    assertStartsAfter(50, "sync");
  }
}
