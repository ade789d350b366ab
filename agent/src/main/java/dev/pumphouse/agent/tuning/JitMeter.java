package dev.pumphouse.agent.tuning;

/**
 * Judges from one worker's CPU time whether the C2 compiler repays its cost. On a large library, C2
 * and the profiling that feeds it take as much CPU time as the tasks for minutes, while on a hot
 * loop C2 is done in milliseconds and gains several times over.
 */
final class JitMeter {
  enum Verdict {
    NONE,
    /** New workers should have only C1. This worker has too little work left to be replaced. */
    PREFER_C1,
    /** As {@link #PREFER_C1}, and this worker should be replaced. */
    REPLACE_WITH_C1,
    /** This worker had C2, which cost little. */
    PREFER_TIERED,
    /** This worker has only C1, and enough work for C2 to repay its cost. */
    REPLACE_WITH_TIERED
  }

  /** A shorter life is mostly the JVM's own start. */
  private static final long MIN_LIFETIME_NANOS = 300_000_000;

  /** C2 is busy for a second or two with any library, and soon done with a small one. */
  private static final long MIN_OBSERVED_NANOS = 3_000_000_000L;

  private static final long WINDOW_NANOS = 500_000_000;

  /**
   * A worker's first task is mostly its library's initialisation, and says little of how long the
   * next take. So many of them repay a replacement even if they are short.
   */
  private static final long MIN_BACKLOG_AT_FIRST_TASK = 20;

  /**
   * C1's CPU time measures how much code is warm. C2 takes about 15 times as long over that code,
   * and then saves about a third of the tasks' time.
   */
  private static final long BREAK_EVEN_PER_C1_NANO = 50;

  /** Until then, the mean task time is mostly warm-up and predicts too much work. */
  private static final long WARM_UP_PER_C1_NANO = 10;

  private final boolean c1Only;
  private CpuUsage usageAtStart = CpuUsage.ZERO;
  private CpuUsage usageAtWindowStart = CpuUsage.ZERO;
  private long taskCountAtWindowStart;

  JitMeter(boolean c1Only) {
    this.c1Only = c1Only;
  }

  /** Forgets what a worker with C2 has done so far, because it now runs another function. */
  void restartAt(CpuUsage usage, long taskCount) {
    usageAtStart = usage;
    usageAtWindowStart = usage;
    taskCountAtWindowStart = taskCount;
  }

  /**
   * Judges a worker that has just finished a task.
   *
   * @param taskCount how many tasks the worker has finished
   * @param backlogCount how many more tasks the worker can expect
   * @param lastTask whether the worker accepts no more tasks
   */
  Verdict judgeUsage(CpuUsage usage, long taskCount, long backlogCount, boolean lastTask) {
    if (c1Only) {
      return judgeC1(usage, taskCount, lastTask ? 0 : backlogCount);
    }
    CpuUsage total = usage.minus(usageAtStart);
    return lastTask ? judgeLifetime(total) : judgeWindow(usage, total, taskCount, backlogCount);
  }

  private static Verdict judgeC1(CpuUsage usage, long taskCount, long backlogCount) {
    double backlogNanos = (double) usage.taskNanos() / taskCount * backlogCount;
    // With no backlog to go by, a worker is expected to go on for half as long as it has run.
    double remainingNanos = Math.max(backlogNanos, usage.taskNanos() / 2.0);
    return usage.compilerNanos() > 0
            && usage.taskNanos() >= WARM_UP_PER_C1_NANO * usage.compilerNanos()
            && remainingNanos >= BREAK_EVEN_PER_C1_NANO * usage.compilerNanos()
        ? Verdict.REPLACE_WITH_TIERED
        : Verdict.NONE;
  }

  private static Verdict judgeLifetime(CpuUsage total) {
    if (total.getTotalNanos() < MIN_LIFETIME_NANOS) {
      return Verdict.NONE;
    }
    if (!isCompilerDominant(total)) {
      return Verdict.PREFER_TIERED;
    }
    return isContended(total) ? Verdict.PREFER_C1 : Verdict.NONE;
  }

  private Verdict judgeWindow(CpuUsage usage, CpuUsage total, long taskCount, long backlogCount) {
    CpuUsage window = usage.minus(usageAtWindowStart);
    if (window.getTotalNanos() < WINDOW_NANOS) {
      return Verdict.NONE;
    }
    boolean includesFirstTask = usageAtWindowStart.equals(usageAtStart);
    double meanTaskNanos = (double) window.getTotalNanos() / (taskCount - taskCountAtWindowStart);
    usageAtWindowStart = usage;
    taskCountAtWindowStart = taskCount;
    if ((includesFirstTask && backlogCount < MIN_BACKLOG_AT_FIRST_TASK)
        || total.getTotalNanos() < MIN_OBSERVED_NANOS
        || !(isCompilerDominant(total) && isCompilerDominant(window) && isContended(window))) {
      return Verdict.NONE;
    }
    // A replacement repeats about half of this worker's time, and halves the time that remains.
    return meanTaskNanos * backlogCount > usage.getTotalNanos()
        ? Verdict.REPLACE_WITH_C1
        : Verdict.PREFER_C1;
  }

  /** A compiler thread that is never idle gets as much CPU time as the task's thread. */
  private static boolean isCompilerDominant(CpuUsage usage) {
    return 3 * usage.compilerNanos() >= 2 * usage.taskNanos();
  }

  /** On a core that would otherwise be idle, compilation is free. */
  private static boolean isContended(CpuUsage usage) {
    return 4 * usage.waitNanos() >= usage.taskNanos();
  }
}
