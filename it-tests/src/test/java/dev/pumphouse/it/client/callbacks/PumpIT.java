package dev.pumphouse.it.client.callbacks;

import static dev.pumphouse.it.support.Sessions.awaitState;
import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static dev.pumphouse.it.support.Sessions.getErrorText;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static dev.pumphouse.it.support.Sessions.submitIntegerTasks;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Subscription;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.FileLatch;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.CallResult;
import dev.pumphouse.task.LogLevel;
import dev.pumphouse.task.Task;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import javax.swing.SwingUtilities;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The thread on which handlers and listeners run, and when they run. */
class PumpIT {
  @TempDir Path directory;

  @InEveryClusterMode
  void handlersAndListenersRunOnlyWhenTheOpeningThreadPumps(ClusterMode mode) throws IOException {
    FileLatch latch = FileLatch.create(directory, "latch");
    List<Thread> threads = new CopyOnWriteArrayList<>();
    try (Pumphouse house = mode.openSession(createReusingBuilder(1))) {
      house.registerHandler("note", () -> threads.add(Thread.currentThread()));
      house.onCompleted((task, state) -> threads.add(Thread.currentThread()));
      assertThat(house.pump()).isZero();

      submitIntegerTasks(house, 2).forEach(task -> awaitState(task, TaskState.COMPLETED));
      assertThat(threads).isEmpty();
      assertThat(house.pump()).isEqualTo(2);

      TaskHandle<Object> caller =
          house.submit(runtime -> latch.awaitAndReturn(runtime.call("note")));
      assertThat(house.pump(Wait.TIMEOUT)).isOne();
      latch.open();
      caller.await();
      assertThat(threads).hasSize(4).containsOnly(Thread.currentThread());
    }
  }

  @InEveryClusterMode
  void pumpThrowsOnAnotherThreadAndDoesNothingInsideAHandler(ClusterMode mode) {
    try (Pumphouse house = mode.openSession()) {
      house.registerHandler("nested", () -> house.pump());

      assertThatThrownBy(() -> CompletableFuture.supplyAsync(() -> house.pump()).join())
          .cause()
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContainingAll(Thread.currentThread().getName(), "attach");
      assertThat(house.submit(runtime -> runtime.call("nested")).await()).isEqualTo(0);
    }
  }

  @InEveryClusterMode
  void pumpBlocksUntilATaskEndsOrItsTimeoutExpires(ClusterMode mode) {
    try (Pumphouse house = mode.openSession()) {
      long start = System.nanoTime();
      assertThat(house.pump(Duration.ofMillis(100))).isZero();
      assertThat(Duration.ofNanos(System.nanoTime() - start))
          .isGreaterThanOrEqualTo(Duration.ofMillis(100));

      TaskHandle<Integer> task = house.submit(runtime -> 1);
      house.pump(Duration.ofDays(1));

      assertThat(house.pollCompleted()).containsExactly(task);
    }
  }

  @InEveryClusterMode
  void attachedPoolRunsOneCallbackAtATime(ClusterMode mode) {
    ExecutorService pool = Executors.newFixedThreadPool(4, work -> new Thread(work, "pool"));
    ReentrantLock handlerLock = new ReentrantLock();
    try (Pumphouse house = mode.openSession(createReusingBuilder(3))) {
      house.registerHandler(
          "where",
          () -> {
            if (!handlerLock.tryLock()) {
              return "concurrent call";
            }
            try {
              Thread.sleep(1);
              return Thread.currentThread().getName();
            } finally {
              handlerLock.unlock();
            }
          });
      house.attach(pool);

      assertThat(house.map(listIntegers(100), (runtime, n) -> runtime.call("where")).results())
          .containsOnly("pool");
      assertThatThrownBy(house::pump).hasMessageContaining("the executor given to attach()");
    } finally {
      pool.shutdownNow();
    }
  }

  @Test
  void swingEventsAreDispatchedWhileThePumpIsBusy() throws Exception {
    List<String> events = new CopyOnWriteArrayList<>();
    try (Pumphouse house = createReusingBuilder(1).embedded()) {
      house.onCompleted(
          (task, state) -> {
            if (events.isEmpty()) {
              SwingUtilities.invokeLater(() -> events.add("click"));
            }
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(5));
            events.add(SwingUtilities.isEventDispatchThread() ? "listener" : "wrong thread");
          });
      submitIntegerTasks(house, 20).forEach(task -> awaitState(task, TaskState.COMPLETED));

      house.attach(SwingUtilities::invokeLater);

      Wait.until("all events", () -> events.size() == 21);
      assertThat(events).containsOnly("listener", "click").endsWith("listener");
    }
  }

  @Test
  void attachedThreadCanAwaitACallingTaskImmediatelyAndAnotherAttachMovesThePump()
      throws Exception {
    ExecutorService first = Executors.newSingleThreadExecutor(work -> new Thread(work, "first"));
    ExecutorService second = Executors.newSingleThreadExecutor(work -> new Thread(work, "second"));
    try (Pumphouse house = createReusingBuilder(1).embedded()) {
      house.registerHandler("where", () -> Thread.currentThread().getName());
      Callable<Object> callHandler = () -> house.submit(runtime -> runtime.call("where")).await();

      house.attach(first);
      assertThat(first.submit(callHandler).get()).isEqualTo("first");
      first.shutdownNow();
      assertThatThrownBy(() -> house.attach(first)).isInstanceOf(RejectedExecutionException.class);
      house.attach(second);
      assertThat(callHandler.call()).isEqualTo("second");
    } finally {
      first.shutdownNow();
      second.shutdownNow();
    }
  }

  @InEveryClusterMode
  void everyBlockingMethodKeepsPumping(ClusterMode mode) throws Exception {
    Task<Object> caller = runtime -> runtime.call("add", 1, 2);
    try (Pumphouse house = mode.openSession(createReusingBuilder(1))) {
      assertThat(house.submit(caller).await()).isEqualTo(3);
      assertThat(house.submit(caller).await(Wait.TIMEOUT)).isEqualTo(3);
      assertThat(house.submit(caller).future().get()).isEqualTo(3);
      assertThat(house.submit(caller).future().get(90, SECONDS)).isEqualTo(3);
      assertThat(house.submit(caller).future().thenApply(sum -> sum + "!").join()).isEqualTo("3!");
      assertThat(house.map(List.of(1), (runtime, n) -> runtime.call("add", n, 2)).results())
          .containsExactly(3);

      List<TaskHandle<Object>> listed = List.of(house.submit(caller), house.submit(caller));
      house.awaitAll(listed);
      assertThat(listed).allMatch(task -> task.result().equals(3));
      TaskHandle<Object> last = house.submit(caller);
      house.awaitAll();
      assertThat(last.result()).isEqualTo(3);
    }
  }

  @InEveryClusterMode
  void waitingInsideAHandlerOrListenerThrows(ClusterMode mode) {
    FileLatch unopenedLatch = FileLatch.create(directory, "never");
    List<Throwable> thrown = new ArrayList<>();
    try (Pumphouse house = mode.openSession(createReusingBuilder(2))) {
      TaskHandle<Integer> blocked = house.submit(runtime -> unopenedLatch.awaitAndReturn(0));
      house.registerHandler("wait", () -> blocked.await());
      Subscription subscription =
          house.onCompleted((task, state) -> thrown.add(catchThrowable(blocked.future()::join)));

      CallResult call = house.submit(runtime -> runtime.tryCall("wait")).await();
      subscription.close();

      assertThat(call.error()).hasMessageContaining("must not wait for tasks");
      assertThat(thrown).hasSize(1);
      assertThat(thrown.get(0)).hasMessageContaining("must not wait for tasks");
    }
  }

  @InEveryClusterMode
  void futuresCompleteWithoutAPumpAndABlockedStageDelaysNoOther(ClusterMode mode) throws Exception {
    FileLatch latch = FileLatch.create(directory, "latch");
    CountDownLatch allStages = new CountDownLatch(5);
    List<String> threads = new CopyOnWriteArrayList<>();
    try (Pumphouse house = mode.openSession(createReusingBuilder(1))) {
      for (int n : listIntegers(5)) {
        var unused =
            house
                .submit(runtime -> latch.awaitAndReturn(n))
                .future()
                .thenRun(
                    () -> {
                      allStages.countDown();
                      Uninterruptibles.awaitUninterruptibly(allStages);
                      threads.add(Thread.currentThread().getName());
                    });
      }
      latch.open();

      Wait.until("all stages to complete", () -> threads.size() == 5);
      assertThat(threads).containsOnly("pumphouse-futures");
    }
  }

  @InEveryClusterMode
  void unpumpedCallFailsAtItsDeadlineAndNeverRuns(ClusterMode mode) {
    AtomicInteger callCount = new AtomicInteger();
    try (Pumphouse house =
        mode.openSession(ClusterMode.builder().callTimeout(Duration.ofMillis(200)))) {
      house.registerHandler("count", callCount::incrementAndGet);

      TaskHandle<Object> caller = house.submit(runtime -> runtime.call("count"));
      awaitState(caller, TaskState.FAILED);
      house.pump();

      assertThat(getErrorText(caller)).contains("nobody pumped", "attach");
      assertThat(callCount).hasValue(0);
    }
  }

  @InEveryClusterMode
  void listenersReceiveATasksEventsInOrder(ClusterMode mode) {
    List<String> events = new ArrayList<>();
    try (Pumphouse house = mode.openSession()) {
      house.onProgress(
          (task, percent, message) -> events.add(task.name() + " " + percent + " " + message));
      house.onLog((task, level, message) -> events.add(level + " " + message));
      house.onFailed((task, error) -> events.add("failed " + error));
      house.onCompleted(
          (task, state) -> {
            throw new IllegalStateException("a listener's own fault");
          });
      house.onCompleted((task, state) -> events.add("ended " + state));

      house.execute(
          runtime -> {
            runtime.progress(10, "début");
            runtime.log("one");
            System.out.println("two");
            System.err.println("three");
            runtime.log(LogLevel.WARN, "four");
            runtime.progress(90, "nearly");
            throw new IOException("disk full");
          },
          TaskOptions.defaults().name("job"));
      house.awaitAll();

      assertThat(events)
          .containsExactly(
              "job 10 début",
              "INFO one",
              "STDOUT two",
              "STDERR three",
              "WARN four",
              "job 90 nearly",
              "failed java.io.IOException: disk full",
              "ended FAILED");
      assertThat(house.pollCompleted()).isEmpty();
    }
  }

  @InEveryClusterMode
  void removedListenerIsNoLongerReferenced(ClusterMode mode) {
    try (Pumphouse house = mode.openSession()) {
      List<String> events = new ArrayList<>();
      WeakReference<List<String>> reference = new WeakReference<>(events);
      Subscription subscription = addLogListener(house, events);
      house.execute(runtime -> runtime.log("one")).await();
      subscription.close();
      house.execute(runtime -> runtime.log("two")).await();
      assertThat(events).containsExactly("one");

      events = null;
      Wait.until(
          "the listener to be garbage collected",
          () -> {
            System.gc();
            return reference.get() == null;
          });
      subscription.close();
    }
  }

  private static Subscription addLogListener(Pumphouse house, List<String> events) {
    return house.onLog((task, level, message) -> events.add(message));
  }

  @InEveryClusterMode
  void unpumpedEventsAreBoundedAndCountedAndDoNotBlockAKill(ClusterMode mode) {
    int eventCount = 1_000_000;
    FileLatch unopenedLatch = FileLatch.create(directory, "never");
    List<String> progress = new ArrayList<>();
    AtomicLong lineCount = new AtomicLong();
    try (Pumphouse house = mode.openSession()) {
      house.onProgress((task, percent, message) -> progress.add(message));
      house.onLog((task, level, message) -> lineCount.addAndGet(message.equals("line") ? 1 : 0));
      TaskHandle<Integer> loggingTask =
          house.submit(
              runtime -> {
                for (int i = 0; i < eventCount; i++) {
                  runtime.progress(i / 10_000, "step");
                  runtime.log("line");
                }
                runtime.progress(100, "all sent");
                return unopenedLatch.awaitAndReturn(0);
              });
      Wait.until("the last progress report", () -> loggingTask.progress() == 100);

      loggingTask.kill();
      awaitState(loggingTask, TaskState.KILLED);

      assertThat(house.pump()).isLessThan(110_000);
      assertThat(progress.get(progress.size() - 1)).isEqualTo("all sent");
      assertThat(lineCount.get() + house.stats().logLinesDropped()).isEqualTo(eventCount);
    }
  }

  @Test
  void unpumpedOutcomesApplyBackpressureToSubmits() {
    try (Pumphouse house = createReusingBuilder(1).maxPendingTasks(10).embedded()) {
      house.onCompleted((task, state) -> {});
      TaskOptions discard = TaskOptions.defaults().discardResult();

      CompletableFuture<Void> otherThreadSubmits =
          CompletableFuture.runAsync(
              () -> listIntegers(11).forEach(n -> house.submit(runtime -> n, discard)));

      assertThatThrownBy(otherThreadSubmits::join)
          .hasMessageContainingAll("10 ended tasks wait for their listeners", "pump()");
    }
  }
}
