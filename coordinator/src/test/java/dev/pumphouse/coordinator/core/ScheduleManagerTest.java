package dev.pumphouse.coordinator.core;

import static dev.pumphouse.coordinator.core.Cluster.LEASE_MILLIS;
import static dev.pumphouse.coordinator.core.Cluster.START_MILLIS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.proto.AgentMessage;
import dev.pumphouse.proto.ClusterStatus;
import dev.pumphouse.proto.CommandSpec;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.LogLine;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.ScheduleDetail;
import dev.pumphouse.proto.ScheduleInfo;
import dev.pumphouse.proto.ScheduleRun;
import dev.pumphouse.proto.ScheduleRun.Reason;
import dev.pumphouse.proto.ScheduleRun.Verdict;
import dev.pumphouse.proto.ScheduleSpec;
import dev.pumphouse.proto.State;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** When runs start, and what the history records. */
class ScheduleManagerTest {
  private static final long MINUTE_MILLIS = 60_000;

  private final Cluster cluster = new Cluster();
  private final FakeAgent agent = cluster.connectAgent("one", 4);

  private static ScheduleSpec.Builder newMinutelySpec() {
    return ScheduleSpec.newBuilder()
        .setName("sync")
        .setEveryMillis(MINUTE_MILLIS)
        .setDefinition(Definition.newBuilder().setKind(Kind.KIND_SCRIPT))
        .setArgument(ByteString.copyFromUtf8("sync();"));
  }

  @CanIgnoreReturnValue
  private ScheduleInfo saveSchedule(ScheduleSpec.Builder spec) {
    return cluster.callAdminApi(admin -> admin.saveSchedule(spec.build()));
  }

  private void triggerRun() {
    cluster.callAdminApi(admin -> admin.triggerSchedule("sync"));
  }

  private ScheduleDetail getDetail() {
    return cluster.callAdminApi(admin -> admin.getSchedule("sync"));
  }

  /** Formats the history oldest first, with due times in seconds from the start. */
  private List<String> formatHistory() {
    List<String> rows = new ArrayList<>();
    getDetail()
        .getHistoryList()
        .forEach(
            scheduleRun ->
                rows.add(
                    0,
                    formatRow(
                        scheduleRun.getVerdict(),
                        scheduleRun.getReason(),
                        (scheduleRun.getDueAt() - START_MILLIS) / 1000,
                        scheduleRun.getCount())));
    return rows;
  }

  private static String formatRow(Verdict verdict, Reason reason, long second, long count) {
    return verdict + " " + reason + " at " + second + " x" + count;
  }

  private static String formatRan(Reason reason, long second) {
    return formatRow(Verdict.VERDICT_RAN, reason, second, 1);
  }

  private static String formatRan(long second) {
    return formatRan(Reason.REASON_DUE, second);
  }

  private static String formatSkipped(long second) {
    return formatRow(Verdict.VERDICT_SKIPPED, Reason.REASON_DUE, second, 1);
  }

  private static String formatMissed(long second, long count) {
    return formatRow(Verdict.VERDICT_MISSED, Reason.REASON_DUE, second, count);
  }

  @Test
  void firesOnTheInstantAndDoesNotDriftAfterALateStart() {
    assertThat(saveSchedule(newMinutelySpec()).getNextList())
        .hasSize(5)
        .startsWith(START_MILLIS + MINUTE_MILLIS, START_MILLIS + 2 * MINUTE_MILLIS);
    cluster.advanceTime(MINUTE_MILLIS - 1);
    assertThat(agent.listTaskNames()).isEmpty();
    cluster.suspendFor(701);
    cluster.advanceTime(1);
    agent.completeTask("sync");

    cluster.advanceTime(MINUTE_MILLIS);
    agent.completeTask("sync");

    assertThat(getDetail().getHistoryList())
        .extracting(ScheduleRun::getDispatchedAt)
        .containsExactly(START_MILLIS + 2 * MINUTE_MILLIS, START_MILLIS + MINUTE_MILLIS + 701);
    assertThat(formatHistory()).containsExactly(formatRan(60), formatRan(120));
  }

  @Test
  void jitterSpreadsRunsButLeavesTheDueTimes() {
    saveSchedule(newMinutelySpec().setJitterMillis(10_000));
    cluster.advanceTime(10_000);
    for (int i = 0; i < 3; i++) {
      cluster.advanceTime(MINUTE_MILLIS);
      agent.completeTask("sync");
    }

    assertThat(formatHistory()).containsExactly(formatRan(60), formatRan(120), formatRan(180));
    assertThat(getDetail().getHistoryList())
        .extracting(scheduleRun -> scheduleRun.getDispatchedAt() - scheduleRun.getDueAt())
        .doesNotHaveDuplicates()
        .allMatch(delay -> delay >= 0 && delay < 10_000);
  }

  @Test
  void dueTimeDuringALiveRunIsSkipped() {
    saveSchedule(newMinutelySpec());
    cluster.advanceTime(30_000);
    triggerRun();
    cluster.advanceTime(40_000);

    assertThat(agent.listTaskNames()).containsExactly("sync");
    agent.completeTask("sync");
    assertThat(formatHistory())
        .containsExactly(formatSkipped(60), formatRan(Reason.REASON_TRIGGER, 30));
  }

  @Test
  void triggersDuringARunQueueOneMore() {
    saveSchedule(newMinutelySpec());
    triggerRun();
    triggerRun();
    triggerRun();
    assertThat(agent.listTaskNames()).hasSize(1);

    agent.completeTask("sync");
    agent.completeTask("sync");

    assertThat(agent.listTaskNames()).isEmpty();
  }

  @Test
  void deadlineCountsFromTheDueTimeOrFromTheStartOfATriggeredRun() {
    saveSchedule(newMinutelySpec());
    agent.disconnect();
    cluster.advanceTime(MINUTE_MILLIS + 20_000);
    assertThat(getDetail().getSchedule().getWaitingMillis()).isEqualTo(20_000);
    assertThat(cluster.callAdminApi(AdminApi::getStatus).getOldestWaitingMillis())
        .isEqualTo(20_000);
    agent.connect();
    assertThat(agent.findAttempt("sync").assign().getDeadlineMillis()).isEqualTo(35_000);
    assertThat(agent.findAttempt("sync").assign().getReplaceable()).isTrue();
    agent.completeTask("sync");

    triggerRun();

    assertThat(agent.findAttempt("sync").assign().getDeadlineMillis()).isEqualTo(55_000);
  }

  @Test
  void deadlineOfACronRunFollowsTheGapToTheNext() {
    saveSchedule(newMinutelySpec().setCron("1,3 * * * *"));

    cluster.advanceTime(MINUTE_MILLIS);
    assertThat(agent.findAttempt("sync").assign().getDeadlineMillis())
        .isEqualTo(2 * MINUTE_MILLIS - 5000);
    agent.completeTask("sync");
    cluster.advanceTime(2 * MINUTE_MILLIS);

    assertThat(agent.findAttempt("sync").assign().getDeadlineMillis())
        .isEqualTo(58 * MINUTE_MILLIS - 5000);
  }

  @Test
  void runThatNoAgentStartsIsMissed() {
    saveSchedule(newMinutelySpec());
    cluster.advanceTime(MINUTE_MILLIS);
    agent.send(AgentMessage.newBuilder().setLeaving(true));

    cluster.advanceTime(55_000);

    assertThat(formatHistory()).containsExactly(formatMissed(60, 1));
  }

  @Test
  void eightHourOutageGivesOneCatchUpRunAndKeepsTheDueTimes() {
    saveSchedule(newMinutelySpec());
    cluster.restartAfter(480 * MINUTE_MILLIS + 20_000);
    agent.connect();
    agent.completeTask("sync");
    assertThat(agent.listTaskNames()).isEmpty();

    cluster.advanceTime(40_000);
    agent.completeTask("sync");

    assertThat(formatHistory())
        .containsExactly(
            formatMissed(60, 479),
            formatRan(Reason.REASON_CATCH_UP, 480 * 60),
            formatRan(481 * 60));
  }

  @Test
  void catchUpCanBeTurnedOff() {
    saveSchedule(newMinutelySpec().setCron("* * * * *").setSkipCatchUp(true));

    cluster.restartAfter(480 * MINUTE_MILLIS + 20_000);
    agent.connect();

    assertThat(agent.listTaskNames()).isEmpty();
    assertThat(formatHistory()).containsExactly(formatMissed(60, 480));
  }

  @Test
  void restartsBeforeDuringAndAfterARunGiveOneRun() {
    saveSchedule(newMinutelySpec());
    cluster.restartAfter(MINUTE_MILLIS - 1);
    agent.connect();
    cluster.advanceTime(1);
    cluster.compactJournal();
    cluster.restartAfter(1000);
    agent.connect();
    assertThat(agent.listTaskNames()).hasSize(1);
    agent.completeTask("sync");
    cluster.restartAfter(0);
    agent.connect();

    assertThat(agent.listTaskNames()).isEmpty();
    assertThat(formatHistory()).containsExactly(formatRan(60));
  }

  @Test
  void catchUpWaitsForTheRunFromBeforeTheOutageAndNoLongerThanItsLease() {
    saveSchedule(newMinutelySpec());
    cluster.advanceTime(MINUTE_MILLIS);
    cluster.restartAfter(2 * MINUTE_MILLIS);
    FakeAgent other = cluster.connectAgent("two", 1);
    cluster.advanceTime(LEASE_MILLIS);
    assertThat(other.listTaskNames()).isEmpty();

    cluster.advanceTime(200);

    assertThat(other.listTaskNames()).containsExactly("sync");
    assertThat(getDetail().getHistory(0).getState()).isEqualTo(State.STATE_LOST);
  }

  @Test
  void scheduleThatIsRemovedAndAddedAgainWaitsForItsOldRunToEnd() {
    saveSchedule(newMinutelySpec());
    triggerRun();
    cluster.callAdminApi(admin -> admin.removeSchedule("sync"));
    saveSchedule(newMinutelySpec());
    triggerRun();
    assertThat(agent.listStoppedAttemptIds())
        .containsExactly(agent.findAttempt("sync").attemptId());
    assertThat(agent.listTaskNames()).hasSize(1);

    agent.failTask("sync");

    assertThat(agent.listTaskNames()).hasSize(1);
    assertThat(formatHistory()).isEmpty();
  }

  @Test
  void pausedScheduleResumesAtItsNextDueTimeWithNoCatchUp() {
    saveSchedule(newMinutelySpec());
    cluster.callAdminApi(admin -> admin.setSchedulePaused("sync", true));
    cluster.advanceTime(150_000);

    ScheduleInfo resumed = cluster.callAdminApi(admin -> admin.setSchedulePaused("sync", false));

    assertThat(resumed.getNext(0)).isEqualTo(START_MILLIS + 3 * MINUTE_MILLIS);
    assertThat(agent.listTaskNames()).isEmpty();
  }

  @Test
  void updateKeepsTheHistoryAndKeepsTheDueTimesUnlessThePeriodChanges() {
    saveSchedule(newMinutelySpec());
    cluster.advanceTime(MINUTE_MILLIS + 10_000);
    agent.completeTask("sync");

    assertThat(saveSchedule(newMinutelySpec().setTimeoutMillis(1000)).getNext(0))
        .isEqualTo(START_MILLIS + 2 * MINUTE_MILLIS);
    assertThat(saveSchedule(newMinutelySpec().setEveryMillis(5000)).getNext(0))
        .isEqualTo(cluster.getWallMillis() + 5000);
    assertThat(formatHistory()).containsExactly(formatRan(60));
  }

  @Test
  void historyIsBoundedAndKeepsTheOutputOfEachRun() {
    saveSchedule(newMinutelySpec());
    for (int i = 1; i <= 120; i++) {
      triggerRun();
      agent.send(agent.newMessageBuilder("sync").setLog(LogLine.newBuilder().setText("run " + i)));
      agent.completeTask("sync");
    }
    cluster.compactJournal();
    cluster.restartAfter(0);

    assertThat(getDetail().getHistoryList())
        .extracting(ScheduleRun::getOutput)
        .hasSize(100)
        .startsWith("run 120\n")
        .endsWith("run 21\n");
    assertThat(getDetail().getSchedule().getLastSuccessAt()).isEqualTo(START_MILLIS);
  }

  @Test
  void failureCommandRunsAfterAFailedRunOnlyAndNotAfterItself() {
    saveSchedule(newMinutelySpec().setOnFailure(CommandSpec.newBuilder().addArguments("alert")));
    triggerRun();
    agent.completeTask("sync");
    assertThat(agent.listTaskNames()).isEmpty();

    triggerRun();
    agent.failTask("sync");
    agent.failTask("on failure");

    assertThat(agent.listTaskNames()).isEmpty();
  }

  @Test
  void invalidSchedulesAreRejectedWithTheCause() {
    Map<String, ScheduleSpec.Builder> invalidSpecs =
        Map.of(
            "must be shorter than the period (1m)",
                newMinutelySpec().setTimeoutMillis(MINUTE_MILLIS),
            "must be shorter than the period (1h)",
                newMinutelySpec().setCron("0 9,10 * * *").setTimeoutMillis(-1),
            "the jitter must be shorter", newMinutelySpec().setJitterMillis(55_000),
            "a period from 100ms", newMinutelySpec().setEveryMillis(99),
            "is not a time zone", newMinutelySpec().setCron("@daily").setZone("Mars/Olympus"),
            "never fires", newMinutelySpec().setCron("0 0 30 2 *"),
            "the schedule's name", newMinutelySpec().setName("two words"),
            "nothing to run", newMinutelySpec().clearArgument(),
            "names no program", newMinutelySpec().setOnFailure(CommandSpec.getDefaultInstance()),
            "must be KEY=VALUE",
                newMinutelySpec()
                    .setDefinition(
                        Definition.newBuilder().setOptions(Options.newBuilder().addLabels("gpu"))));

    invalidSpecs.forEach(
        (cause, spec) ->
            assertThatThrownBy(() -> saveSchedule(spec))
                .isInstanceOf(RequestRejectedException.class)
                .hasMessageContaining(cause));
    assertThat(cluster.callAdminApi(AdminApi::listSchedules).getSchedulesList()).isEmpty();
  }

  @Test
  void runOfARemovedScheduleSurvivesASnapshotAndIsListedAsNoSession() {
    saveSchedule(newMinutelySpec());
    triggerRun();
    String runId = getDetail().getSchedule().getLiveTask();
    assertThat(cluster.getTaskDetail(runId).getTask().getSession()).isEqualTo("schedule sync");
    cluster.callAdminApi(admin -> admin.removeSchedule("sync"));

    cluster.compactJournal();
    cluster.restartAfter(0);
    agent.connect();
    agent.failTask("sync");

    assertThat(cluster.getTaskDetail(runId).getTask().getState()).isEqualTo(State.STATE_FAILED);
    ClusterStatus status = cluster.callAdminApi(AdminApi::getStatus);
    assertThat(status.getSchedules()).isZero();
    assertThat(status.getSessionsList()).isEmpty();
  }
}
