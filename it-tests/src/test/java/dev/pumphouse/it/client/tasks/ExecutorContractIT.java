package dev.pumphouse.it.client.tasks;

import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskExecutor.SerializableCallable;
import dev.pumphouse.client.TaskExecutor.SerializableRunnable;
import dev.pumphouse.it.support.ExecutionLog;
import dev.pumphouse.it.support.FileLatch;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;

/** The contracts of {@link ExecutorService} and {@link Future}, on executors with one slot. */
class ExecutorContractIT {
  private static Pumphouse house;

  @BeforeAll
  static void openSession() {
    house = createReusingBuilder(1).harmlessExceptions(Exception.class).embedded();
  }

  @AfterAll
  static void closeSession() {
    house.close();
  }

  @Nested
  class ThreadPool extends Contract {
    @Override
    ExecutorService createExecutor() {
      return Executors.newFixedThreadPool(1);
    }
  }

  @Nested
  class ProcessPool extends Contract {
    @Override
    ExecutorService createExecutor() {
      return house.executor();
    }
  }

  /** Logs its start, waits for the latch, and logs its end. */
  private record Job(String name, ExecutionLog log, FileLatch latch)
      implements SerializableRunnable {
    @Override
    public void run() {
      try {
        log.append(name);
        log.append(latch.awaitAndReturn(name + " ended"));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  abstract static class Contract {
    private static final SerializableCallable<Integer> RETURN_ONE = () -> 1;

    private ExecutorService executor;
    private ExecutionLog log;
    private FileLatch latch;

    abstract ExecutorService createExecutor();

    @BeforeEach
    void setUp(@TempDir Path directory) {
      executor = createExecutor();
      log = ExecutionLog.create(directory, "log");
      latch = FileLatch.create(directory, "latch");
    }

    @AfterEach
    void tearDown() throws InterruptedException {
      executor.shutdownNow();
      assertThat(executor.awaitTermination(60, SECONDS)).isTrue();
    }

    private Job createJob(String name) {
      return new Job(name, log, latch);
    }

    private Future<String> startBlockedJob() {
      Future<String> future = executor.submit(createJob("running"), "result");
      Wait.until("the job to start", () -> log.readLines().contains("running"));
      return future;
    }

    private static SerializableCallable<Integer> createBlockedCallable(FileLatch latch) {
      return () -> latch.awaitAndReturn(2);
    }

    private static SerializableCallable<Integer> createThrowingCallable(Exception exception) {
      return () -> {
        throw exception;
      };
    }

    private void releaseAndTerminate() throws Exception {
      latch.open();
      executor.shutdown();
      assertThat(executor.awaitTermination(Long.MAX_VALUE, DAYS)).isTrue();
    }

    @Test
    void submitReturnsTheResultAndACompletedFutureCannotBeCancelled() throws Exception {
      latch.open();
      Future<Integer> future = executor.submit(RETURN_ONE);

      assertThat(future.get()).isOne();
      assertThat(future.cancel(true)).isFalse();
      assertThat(future).isDone().isNotCancelled();
      assertThat(executor.submit(createJob("a")).get()).isNull();
      assertThat(executor.submit(createJob("b"), "given").get()).isEqualTo("given");
    }

    @Test
    void anyThrownExceptionIsTheCauseOfAnExecutionException() {
      for (Exception thrown :
          List.of(
              new IOException("checked"),
              new CancellationException("thrown"),
              new CompletionException("thrown", new IOException()),
              new ExecutionException("thrown", new IOException()))) {
        Future<Integer> future = executor.submit(createThrowingCallable(thrown));
        List<ThrowingCallable> calls =
            List.of(future::get, () -> executor.invokeAny(List.of(createThrowingCallable(thrown))));

        for (ThrowingCallable call : calls) {
          assertThatThrownBy(call)
              .isInstanceOf(ExecutionException.class)
              .cause()
              .isExactlyInstanceOf(thrown.getClass())
              .hasMessage(thrown.getMessage());
        }
        assertThat(future).isDone().isNotCancelled();
      }
    }

    @Test
    void failureInExecuteReachesTheUncaughtExceptionHandler() throws Exception {
      CompletableFuture<Throwable> reported = new CompletableFuture<>();
      Thread.UncaughtExceptionHandler original = Thread.getDefaultUncaughtExceptionHandler();
      Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> reported.complete(failure));
      try {
        executor.execute(
            (SerializableRunnable)
                () -> {
                  throw new CancellationException("thrown");
                });

        assertThat(reported.get(60, SECONDS))
            .isInstanceOf(CancellationException.class)
            .hasMessage("thrown");
      } finally {
        Thread.setDefaultUncaughtExceptionHandler(original);
      }
    }

    @Test
    void extremeTimeoutValuesAreAccepted() throws Exception {
      Future<String> running = startBlockedJob();

      for (long timeout : new long[] {Long.MIN_VALUE, -1, 0, 1, 5_000_000}) {
        assertThatThrownBy(() -> running.get(timeout, NANOSECONDS))
            .isInstanceOf(TimeoutException.class);
        assertThat(executor.awaitTermination(timeout, NANOSECONDS)).isFalse();
        assertThat(executor.invokeAll(List.of(RETURN_ONE), timeout, NANOSECONDS))
            .singleElement()
            .matches(Future::isCancelled);
        assertThatThrownBy(() -> executor.invokeAny(List.of(RETURN_ONE), timeout, NANOSECONDS))
            .isInstanceOf(TimeoutException.class);
      }
      latch.open();
      assertThat(running.get(Long.MAX_VALUE, DAYS)).isEqualTo("result");
      assertThat(running.get(Long.MIN_VALUE, DAYS)).isEqualTo("result");
      assertThat(executor.invokeAny(List.of(RETURN_ONE), Long.MAX_VALUE - 1, NANOSECONDS)).isOne();
      assertThat(executor.invokeAll(List.of(RETURN_ONE), Long.MAX_VALUE, DAYS).get(0).get())
          .isOne();
    }

    @Test
    void cancelWithoutInterruptStopsOnlyTasksThatHaveNotStarted() throws Exception {
      Future<String> running = startBlockedJob();
      Future<?> queued = executor.submit(createJob("queued"));

      assertThat(running.cancel(false)).isTrue();
      assertThat(running.cancel(true)).isFalse();
      assertThat(queued.cancel(false)).isTrue();

      assertThat(running).isDone().isCancelled();
      assertThatThrownBy(running::get).isInstanceOf(CancellationException.class);
      releaseAndTerminate();
      assertThat(log.readLines()).containsExactly("running", "running ended");
    }

    @Test
    void cancelWithInterruptFreesTheSlot() throws Exception {
      Future<String> running = startBlockedJob();

      assertThat(running.cancel(true)).isTrue();

      assertThat(executor.submit(RETURN_ONE).get()).isOne();
      assertThat(running).isCancelled();
      assertThat(log.readLines()).containsExactly("running");
    }

    @Test
    void interruptEndsEachWaitAndClearsTheStatus() throws Exception {
      Future<Integer> completed = executor.submit(RETURN_ONE);
      Future<String> running = startBlockedJob();
      List<ThrowingCallable> waits =
          List.of(
              running::get,
              () -> running.get(1, DAYS),
              () -> executor.awaitTermination(1, DAYS),
              () -> executor.invokeAll(List.of(createBlockedCallable(latch))),
              () -> executor.invokeAny(List.of(createBlockedCallable(latch))));

      for (ThrowingCallable wait : waits) {
        Thread.currentThread().interrupt();
        assertThatThrownBy(wait).isInstanceOf(InterruptedException.class);
        assertThat(Thread.interrupted()).isFalse();
      }
      assertThat(completed.get()).isOne();
      assertThat(running).isNotDone();
    }

    @Test
    void invokeAllKeepsTheOrderAndInvokeAnyIgnoresFailures() throws Exception {
      SerializableCallable<Integer> failing = createThrowingCallable(new IOException());

      List<Future<Integer>> futures = executor.invokeAll(List.of(failing, RETURN_ONE));

      assertThat(futures).hasSize(2).allMatch(Future::isDone);
      assertThatThrownBy(futures.get(0)::get).hasCauseInstanceOf(IOException.class);
      assertThat(futures.get(1).get()).isOne();
      assertThat(executor.invokeAny(List.of(failing, RETURN_ONE, createBlockedCallable(latch))))
          .isOne();
      assertThat(executor.invokeAll(List.of(createBlockedCallable(latch)), 50, MILLISECONDS))
          .singleElement()
          .matches(Future::isCancelled);
      assertThat(executor.invokeAll(List.<Callable<Integer>>of())).isEmpty();
    }

    @Test
    void shutdownRejectsNewTasksAndRunsQueuedOnes() throws Exception {
      Future<String> running = startBlockedJob();
      Future<Integer> queued = executor.submit(RETURN_ONE);
      assertThat(executor.isShutdown()).isFalse();

      executor.shutdown();

      List<ThrowingCallable> submits =
          List.of(
              () -> executor.execute(createJob("late")),
              () -> executor.submit(RETURN_ONE).get(),
              () -> executor.invokeAll(List.of(RETURN_ONE)),
              () -> executor.invokeAny(List.of(RETURN_ONE)));
      for (ThrowingCallable submit : submits) {
        assertThatThrownBy(submit).isInstanceOf(RejectedExecutionException.class);
      }
      assertThat(executor.isShutdown()).isTrue();
      assertThat(executor.isTerminated()).isFalse();
      releaseAndTerminate();
      assertThat(executor.isTerminated()).isTrue();
      assertThat(running).isDone();
      assertThat(queued.get(0, SECONDS)).isOne();
    }

    @Test
    void shutdownNowStopsTheRunningTaskAndReturnsTheQueuedOnes() throws Exception {
      assertThat(startBlockedJob().cancel(false)).isTrue();
      List<Job> queued = List.of(createJob("a"), createJob("b"));
      queued.forEach(executor::execute);

      assertThat(executor.shutdownNow()).isEqualTo(queued);

      assertThat(executor.awaitTermination(60, SECONDS)).isTrue();
      assertThat(log.readLines()).containsExactly("running");
    }

    @Test
    void shutdownNowAmongShortTasksReturnsExactlyThoseThatNeverStarted() throws Exception {
      Future<String> unused = startBlockedJob();
      int taskCount = 20_000;
      listIntegers(taskCount).forEach(n -> executor.execute(createJob(n.toString())));
      latch.open();
      Wait.until("some short tasks to run", () -> log.readLines().size() > 1000);

      List<String> returned =
          executor.shutdownNow().stream().map(job -> ((Job) job).name()).toList();

      assertThat(executor.awaitTermination(60, SECONDS)).isTrue();
      List<String> names = new ArrayList<>(returned);
      log.readLines().stream().filter(line -> line.matches("\\d+")).forEach(names::add);
      // One task may have been stopped between its start and its first line.
      assertThat(names).doesNotHaveDuplicates().hasSizeBetween(taskCount - 1, taskCount);
    }

    @Test
    @SuppressWarnings("NullAway") // The test passes null arguments on purpose.
    void invalidArgumentsAreRejected() {
      List<Callable<Integer>> withNull = Arrays.asList(RETURN_ONE, null);
      List<ThrowingCallable> calls =
          List.of(
              () -> executor.execute(null),
              () -> executor.submit((Callable<?>) null).get(),
              () -> executor.submit((Runnable) null).get(),
              () -> executor.submit(null, "result").get(),
              () -> executor.submit(RETURN_ONE).get(1, null),
              () -> executor.invokeAll(null),
              () -> executor.invokeAll(withNull),
              () -> executor.invokeAll(List.of(RETURN_ONE), 1, null),
              () -> executor.invokeAny(null),
              () -> executor.invokeAny(withNull.subList(1, 2)),
              () -> executor.awaitTermination(1, null));

      for (ThrowingCallable call : calls) {
        assertThatThrownBy(call).isInstanceOf(NullPointerException.class);
      }
      assertThatThrownBy(() -> executor.invokeAny(List.<Callable<Integer>>of()))
          .isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_19)
    void closeWaitsForTheTasks() throws Exception {
      Future<Integer> future = executor.submit(RETURN_ONE);

      ((AutoCloseable) executor).close();

      assertThat(executor.isTerminated()).isTrue();
      assertThat(future.get(0, SECONDS)).isOne();
    }
  }
}
