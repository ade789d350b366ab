package dev.pumphouse.client;

import dev.pumphouse.client.core.tasks.ProtoConversions;
import dev.pumphouse.client.internal.ArgumentChecks;
import dev.pumphouse.proto.RetrySpec;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** When a task that fails runs again. The task must be safe to run twice. Immutable. */
public final class Retry {
  /** The default: one attempt. */
  public static final Retry NEVER = attempts(1);

  final RetrySpec spec;

  private Retry(RetrySpec.Builder spec) {
    this.spec = spec.build();
  }

  /**
   * Up to {@code attempts} attempts in total, after an exception, a crash, a timeout or a lost
   * agent. The back-off starts at 100 ms and doubles up to 30 s.
   */
  public static Retry attempts(int attempts) {
    ArgumentChecks.checkAtLeast("attempts", attempts, 1);
    return new Retry(
        RetrySpec.newBuilder()
            .setAttempts(attempts)
            .setBackoffMillis(100)
            .setMaxBackoffMillis(30_000)
            .addAllCauses(getRetryableKinds().stream().map(ProtoConversions::toCause).toList()));
  }

  /** The back-off before the second attempt, which doubles each time up to {@code longest}. */
  public Retry backoff(Duration first, Duration longest) {
    if (first.isNegative() || longest.compareTo(first) < 0) {
      throw new IllegalArgumentException(
          "the back-off must be from zero up, and first no longer than longest");
    }
    return new Retry(
        spec.toBuilder()
            .setBackoffMillis(ArgumentChecks.toNonNegativeMillis("the back-off", first))
            .setMaxBackoffMillis(ArgumentChecks.toNonNegativeMillis("the back-off", longest)));
  }

  /** Retries only after {@code kinds}: any of EXCEPTION, CRASH, TIMEOUT and LOST_AGENT. */
  public Retry on(TaskError.Kind... kinds) {
    if (kinds.length == 0 || !getRetryableKinds().containsAll(List.of(kinds))) {
      throw new IllegalArgumentException(
          "retries can follow " + getRetryableKinds() + ", not " + List.of(kinds));
    }
    return new Retry(
        spec.toBuilder()
            .clearCauses()
            .addAllCauses(Arrays.stream(kinds).map(ProtoConversions::toCause).toList()));
  }

  private static Set<TaskError.Kind> getRetryableKinds() {
    return EnumSet.range(TaskError.Kind.EXCEPTION, TaskError.Kind.LOST_AGENT);
  }
}
