package dev.pumphouse.cli.demo;

import dev.pumphouse.task.LogLevel;
import dev.pumphouse.task.TaskContext;
import dev.pumphouse.task.TaskFunction;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;

/** A task that sleeps to simulate work, so that a long-running demo uses almost no CPU. */
enum SimulatedWorkload implements TaskFunction<Integer, Integer> {
  RESIZE(450, "decode", "scale", "encode"),
  RENDER(1100, "load the order", "lay out the pages", "write the PDF"),
  SYNC(1700, "fetch", "compare", "store");

  private final int meanMillis;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> steps;

  SimulatedWorkload(int usualMillis, String... steps) {
    this.meanMillis = usualMillis;
    this.steps = List.of(steps);
  }

  @Override
  public Integer apply(TaskContext runtime, Integer input)
      throws IOException, InterruptedException {
    for (int step = 0; step < steps.size(); step++) {
      runtime.progress(100 * step / steps.size(), steps.get(step));
      runtime.log("input " + input + ": " + steps.get(step));
      Thread.sleep(ThreadLocalRandom.current().nextLong(2L * meanMillis / steps.size()));
    }
    injectFailure(runtime, input);
    return input;
  }

  private void injectFailure(TaskContext runtime, int input)
      throws IOException, InterruptedException {
    if (this == RESIZE && input % 29 == 5) {
      throw new IllegalArgumentException("photo-" + input + ".jpg is not a JPEG file");
    }
    if (this == RESIZE && input % 170 == 40) {
      runtime.log(LogLevel.ERROR, "halting the JVM");
      Runtime.getRuntime().halt(42);
    }
    if (this == RENDER && input % 37 == 3) {
      runtime.log(LogLevel.WARN, "waiting for a font that never comes");
      new CountDownLatch(1).await();
    }
    // Some inputs succeed on a retry, and others fail on every attempt.
    if (this == SYNC && (input % 11 == 1 || (input % 4 == 0 && runtime.attempt() == 1))) {
      throw new IOException("the ledger did not answer for account " + input);
    }
  }
}
