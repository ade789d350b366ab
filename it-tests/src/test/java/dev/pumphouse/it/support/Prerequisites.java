package dev.pumphouse.it.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

/** Skips tests that require a program or a privilege that the host lacks. */
public final class Prerequisites {
  private Prerequisites() {}

  /** Unless {@code available}, skips the test with {@code reason}, or fails the test in CI. */
  public static void assumeAvailable(boolean available, String reason) {
    if (!available) {
      assertThat(System.getenv("CI")).withFailMessage(reason).isNull();
      System.err.println("Skipped: " + reason); // Maven prints the count, but not the reason.
    }
    assumeTrue(available, reason);
  }
}
