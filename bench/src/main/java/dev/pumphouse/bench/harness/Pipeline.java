package dev.pumphouse.bench.harness;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import java.util.ArrayDeque;
import java.util.function.BiPredicate;
import java.util.function.IntFunction;

/**
 * Keeps {@code window} tasks in flight. Each step fills the window, then awaits and checks the
 * oldest task.
 */
public final class Pipeline<R> implements Runnable {
  private final IntFunction<TaskHandle<R>> submit;
  private final BiPredicate<Integer, R> isExpectedResult;
  private final ArrayDeque<TaskHandle<R>> inFlight = new ArrayDeque<>();
  private int window;
  private int nextIndex;

  public Pipeline(
      int window, IntFunction<TaskHandle<R>> submit, BiPredicate<Integer, R> isExpectedResult) {
    this.window = window;
    this.submit = submit;
    this.isExpectedResult = isExpectedResult;
  }

  public static Pipeline<Integer> ofIncrements(Pumphouse house, int window) {
    return new Pipeline<>(
        window, n -> house.submit(TinyTasks.increment(n)), (n, result) -> result == n + 1);
  }

  @Override
  public void run() {
    fillWindow();
    collectOldest();
  }

  /** Returns once the coordinator has accepted a full window, and the oldest task is unfinished. */
  public void resizeWindow(int newWindow) {
    window = newWindow;
    fillWindow();
    inFlight.getLast().awaitAccepted();
    while (inFlight.element().isDone()) {
      run();
    }
  }

  public void drain() {
    while (!inFlight.isEmpty()) {
      collectOldest();
    }
  }

  private void fillWindow() {
    while (inFlight.size() < window) {
      inFlight.add(submit.apply(nextIndex++));
    }
  }

  private void collectOldest() {
    int n = nextIndex - inFlight.size();
    Checks.checkState(isExpectedResult.test(n, inFlight.remove().await()), "a wrong result");
  }
}
