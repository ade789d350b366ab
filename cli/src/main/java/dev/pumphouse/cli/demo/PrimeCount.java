package dev.pumphouse.cli.demo;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.task.TaskContext;
import dev.pumphouse.task.TaskFunction;
import java.io.Serializable;
import java.util.concurrent.CountDownLatch;

/** The demo's task. It runs in a worker, which gets this class from the command's own jar. */
final class PrimeCount implements TaskFunction<Integer, PrimeCount.Result> {
  static final String WIDTH_KEY = "width";
  static final String NEXT_NUMBER_HANDLER = "nextNumber";

  // Inputs that inject a failure. Any other input is the index of a range of numbers.
  static final int HANG = -1;
  static final int CRASH = -2;

  private static final long serialVersionUID = 1L;

  record Result(int number, int primes, long pid) implements Serializable {}

  @Override
  public Result apply(TaskContext runtime, Integer range) throws InterruptedException {
    if (range == HANG) {
      runtime.log("waiting for something that never comes");
      new CountDownLatch(1).await();
    }
    if (range == CRASH) {
      runtime.log("halting the JVM");
      Runtime.getRuntime().halt(42);
    }
    int width = requireNonNull(runtime.getValue(Integer.class, WIDTH_KEY));
    int primes = 0;
    for (int candidate = range * width; candidate < (range + 1) * width; candidate++) {
      primes += isPrime(candidate) ? 1 : 0;
    }
    int number = requireNonNull(runtime.call(Integer.class, NEXT_NUMBER_HANDLER));
    runtime.log("number " + number + ": " + primes + " primes from " + range * width + " on");
    return new Result(number, primes, ProcessHandle.current().pid());
  }

  private static boolean isPrime(int candidate) {
    if (candidate % 2 == 0) {
      return candidate == 2;
    }
    for (int divisor = 3; divisor * divisor <= candidate; divisor += 2) {
      if (candidate % divisor == 0) {
        return false;
      }
    }
    return candidate > 1;
  }
}
