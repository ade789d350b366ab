package dev.pumphouse.agent.tuning;

/**
 * The CPU time of a worker's threads.
 *
 * @param taskNanos of all threads but the JIT compilers'
 * @param waitNanos how long those threads were runnable and had no core
 */
record CpuUsage(long taskNanos, long compilerNanos, long waitNanos) {
  static final CpuUsage ZERO = new CpuUsage(0, 0, 0);

  long getTotalNanos() {
    return taskNanos + compilerNanos;
  }

  CpuUsage minus(CpuUsage earlier) {
    return new CpuUsage(
        taskNanos - earlier.taskNanos,
        compilerNanos - earlier.compilerNanos,
        waitNanos - earlier.waitNanos);
  }
}
