package dev.pumphouse.it.containers;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.TaskContext;
import java.util.ArrayList;
import java.util.List;

/**
 * Blocks a batch partway, so that a fault is injected at a known point. Each task calls a handler,
 * which either releases the task or makes it wait for the next round. The task calls a second
 * handler when it has finished.
 */
final class BatchBarrier {
  private final Pumphouse house;
  private final List<AttemptRecord> started = new ArrayList<>();
  private final List<AttemptRecord> blocked = new ArrayList<>();
  private final List<AttemptRecord> finished = new ArrayList<>();
  private int round;
  private int remainingPermits;

  /** The first {@code initialPermits} tasks are not blocked. */
  BatchBarrier(Pumphouse house, int initialPermits) {
    this.house = house;
    this.remainingPermits = initialPermits;
    house.publish("round", round);
    house.registerHandler("start", AttemptRecord.class, this::registerAttempt);
    house.registerHandler("finish", AttemptRecord.class, finished::add);
  }

  private int registerAttempt(AttemptRecord attempt) {
    started.add(attempt);
    if (remainingPermits > 0) {
      remainingPermits--;
      return round;
    }
    blocked.add(attempt);
    return round + 1;
  }

  /** Called by a task. Blocks until the barrier releases the attempt. */
  static AttemptRecord awaitRelease(TaskContext runtime, int input) throws InterruptedException {
    AttemptRecord attempt = AttemptRecord.of(runtime, input);
    int round = runtime.call(Integer.class, "start", attempt);
    while (runtime.getValue(Integer.class, "round") < round) {
      Thread.sleep(20);
    }
    runtime.call("finish", attempt);
    return attempt;
  }

  Batch<Integer, AttemptRecord> startBatch(List<Integer> inputs, Retry retry) {
    return house.map(
        inputs,
        BatchBarrier::awaitRelease,
        BatchOptions.defaults().pullInBackground().tasks(TaskOptions.defaults().retry(retry)));
  }

  /** Pumps until a task is blocked in every slot of {@code hosts}, and returns those attempts. */
  @CanIgnoreReturnValue
  List<AttemptRecord> awaitAllSlotsBlocked(List<String> hosts) {
    Wait.until(
        "a blocked task in every slot of " + hosts,
        () -> {
          house.pump();
          return hosts.stream()
              .allMatch(
                  host -> listBlockedAttempts(host).size() >= ContainerCluster.SLOTS_PER_AGENT);
        });
    return hosts.stream().flatMap(host -> listBlockedAttempts(host).stream()).toList();
  }

  List<AttemptRecord> listBlockedAttempts(String host) {
    return blocked.stream().filter(attempt -> attempt.host().equals(host)).toList();
  }

  /** Releases the blocked tasks, and blocks those that start next. */
  void advanceRound() {
    blocked.clear();
    house.publish("round", ++round);
  }

  void open() {
    remainingPermits = Integer.MAX_VALUE;
    advanceRound();
  }

  List<AttemptRecord> getStartedAttempts() {
    return started;
  }

  List<AttemptRecord> getFinishedAttempts() {
    return finished;
  }
}
