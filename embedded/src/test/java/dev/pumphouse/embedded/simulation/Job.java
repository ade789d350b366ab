package dev.pumphouse.embedded.simulation;

import com.google.protobuf.ByteString;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.RetrySpec;

/**
 * The behaviour of a simulated task. The task's argument is the job's name.
 *
 * @param exclusionKey the task's exclusion key, the name of its schedule, or empty
 * @param attempts the maximum attempt count; zero for a schedule's runs, which share one job
 */
record Job(
    String name, int millis, int calls, int attempts, String exclusionKey, int exclusionLimit) {
  /** Precedes the index in the name of a batch's input. */
  static final String BATCH_INPUT_MARKER = " input ";

  boolean isBatchInput() {
    return name.contains(BATCH_INPUT_MARKER);
  }

  ByteString toArgument() {
    return ByteString.copyFromUtf8(name);
  }

  /** Returns a result that is large enough to be spilled. */
  ByteString toResult() {
    return ByteString.copyFromUtf8(name + ".".repeat(1000));
  }

  boolean isScheduleRun() {
    return attempts == 0;
  }

  static Options.Builder createOptions(int attempts) {
    return Options.newBuilder()
        .setRetry(
            RetrySpec.newBuilder()
                .setAttempts(attempts)
                .setBackoffMillis(10)
                .addCauses(Cause.CAUSE_EXCEPTION)
                .addCauses(Cause.CAUSE_LOST_AGENT));
  }
}
