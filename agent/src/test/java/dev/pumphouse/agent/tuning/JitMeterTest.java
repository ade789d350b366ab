package dev.pumphouse.agent.tuning;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.agent.tuning.JitMeter.Verdict;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JitMeterTest {
  private final JitMeter tiered = new JitMeter(/* c1Only= */ false);

  private static CpuUsage ofMillis(long task, long compiler, long wait) {
    return new CpuUsage(task * 1_000_000, compiler * 1_000_000, wait * 1_000_000);
  }

  private Verdict judgeReusedWorker(CpuUsage usage, long taskCount, long backlogCount) {
    return tiered.judgeUsage(usage, taskCount, backlogCount, /* lastTask= */ false);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "a large library, 1100, 1400, 1300, PREFER_C1",
    "a large library with a spare core, 1100, 1400, 50, NONE",
    "a hot loop, 2000, 80, 900, PREFER_TIERED",
    "little more than the JVM's start, 100, 100, 100, NONE"
  })
  void workerIsJudgedOnItsWholeLifeAtItsLastTask(
      String name, long taskMillis, long compilerMillis, long waitMillis, Verdict expected) {
    CpuUsage usage = ofMillis(taskMillis, compilerMillis, waitMillis);

    assertThat(tiered.judgeUsage(usage, 1, 100, /* lastTask= */ true)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"200, REPLACE_WITH_C1", "20, PREFER_C1"})
  void reusedWorkerIsReplacedOnlyIfItsBacklogRepaysTheWarmUp(long backlogCount, Verdict expected) {
    assertThat(judgeReusedWorker(ofMillis(1300, 1500, 1500), 1, backlogCount))
        .isEqualTo(Verdict.NONE);
    assertThat(judgeReusedWorker(ofMillis(2000, 2300, 2300), 11, backlogCount)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"20, REPLACE_WITH_C1", "19, NONE"})
  void firstTaskAloneDecidesOnlyBeforeALongBacklog(long backlogCount, Verdict expected) {
    assertThat(judgeReusedWorker(ofMillis(1500, 1700, 1700), 1, backlogCount)).isEqualTo(expected);
  }

  @Test
  void smallLibraryKeepsC2OnceItIsCompiled() {
    assertThat(judgeReusedWorker(ofMillis(600, 700, 700), 5, 9999)).isEqualTo(Verdict.NONE);
    assertThat(judgeReusedWorker(ofMillis(1200, 1400, 1400), 90, 9999)).isEqualTo(Verdict.NONE);
    assertThat(judgeReusedWorker(ofMillis(2100, 1600, 1600), 400, 9999)).isEqualTo(Verdict.NONE);
  }

  @Test
  void compilationForAnEarlierFunctionIsNotCounted() {
    tiered.restartAt(ofMillis(5000, 9000, 9000), 50);

    assertThat(judgeReusedWorker(ofMillis(5600, 9600, 9600), 51, 9999)).isEqualTo(Verdict.NONE);
    assertThat(judgeReusedWorker(ofMillis(6200, 10_200, 10_200), 60, 9999)).isEqualTo(Verdict.NONE);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "still warming up, 14000, 300, 1000000, NONE",
    "a backlog of a minute, 40000, 1000, 1500, NONE",
    "a backlog of ten minutes, 40000, 1000, 15000, REPLACE_WITH_TIERED",
    "no backlog after four minutes, 240000, 1000, 0, NONE",
    "no backlog after five minutes, 300000, 1000, 0, REPLACE_WITH_TIERED"
  })
  void workerWithOnlyC1GetsC2WhenItRunsLong(
      String name, long taskMillis, long taskCount, long backlogCount, Verdict expected) {
    JitMeter meter = new JitMeter(/* c1Only= */ true);

    assertThat(
            meter.judgeUsage(
                ofMillis(taskMillis, 3000, 0), taskCount, backlogCount, /* lastTask= */ false))
        .isEqualTo(expected);
  }
}
