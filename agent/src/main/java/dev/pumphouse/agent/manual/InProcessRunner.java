package dev.pumphouse.agent.manual;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.agent.core.AgentSession;
import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.AttemptRunner;
import dev.pumphouse.agent.core.OutcomeFactory;
import dev.pumphouse.agent.host.AgentContext;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.Kind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs each slot's Java attempts on a thread of this JVM, which stands for a reused worker. A
 * thread cannot be killed, so it is interrupted and abandoned instead. The coordinator must
 * prefetch no Java task. Commands run as usual.
 */
public final class InProcessRunner implements AttemptRunner {
  private static final long MAX_IDLE_SECONDS = 60;

  private final class WorkerThread {
    final ManualRunner runner = new ManualRunner(context, commandRunner, loader);
    final ThreadPoolExecutor executor =
        new ThreadPoolExecutor(
            0,
            1,
            MAX_IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Threads.createFactory("task"));
    @Nullable AssignedAttempt lastAttempt;
    private final CompletableFuture<Void> abandoned = new CompletableFuture<>();
    private volatile @Nullable Thread thread;

    /** Interrupts the attempt, and closes the worker's state if the attempt ever returns. */
    void abandon() {
      abandoned.complete(null);
      Thread running = thread;
      if (running != null) {
        running.interrupt();
      }
      var unused = retire();
    }

    /** An attempt that has ended gets no reply, so its call throws CancellationException. */
    private void awaitReply(CompletableFuture<?> pendingReply) {
      CompletableFuture.anyOf(pendingReply, abandoned).join();
      pendingReply.cancel(/* mayInterruptIfRunning= */ false);
    }

    CompletableFuture<Void> retire() {
      CompletableFuture<Void> closed =
          CompletableFuture.runAsync(runner::closeWorkerState, executor);
      executor.shutdown();
      return closed;
    }

    void startAttempt(AssignedAttempt attempt) {
      lastAttempt = attempt;
      executor.execute(
          () -> {
            thread = Thread.currentThread();
            Thread.currentThread().setContextClassLoader(loader);
            runner.runAndReport(attempt, this::awaitReply);
          });
    }
  }

  private final AgentContext context;
  private final AttemptRunner commandRunner;
  private final ClassLoader loader;
  private final Map<Integer, WorkerThread> threadsBySlot = new HashMap<>();

  public InProcessRunner(AgentContext context, AttemptRunner commandRunner, ClassLoader loader) {
    this.context = context;
    this.commandRunner = commandRunner;
    this.loader = loader;
  }

  @Override
  public void enqueueAttempts(int slotIndex, List<AssignedAttempt> attempts) {
    if (attempts.get(0).getKind() == Kind.KIND_COMMAND) {
      commandRunner.enqueueAttempts(slotIndex, attempts);
    } else {
      threadsBySlot
          .computeIfAbsent(slotIndex, unused -> new WorkerThread())
          .startAttempt(attempts.get(0));
    }
  }

  @Override
  public void stopAttempt(AssignedAttempt attempt) {
    if (attempt.getKind() == Kind.KIND_COMMAND) {
      commandRunner.stopAttempt(attempt);
      return;
    }
    WorkerThread thread = requireNonNull(threadsBySlot.get(attempt.slotIndex));
    thread.runner.stopAttempt(attempt);
    if (attempt.isKillRequired()) {
      threadsBySlot.remove(attempt.slotIndex);
      thread.abandon();
      context.core.onAttemptEnded(attempt, OutcomeFactory.fromStopReason(attempt).build());
    }
  }

  @Override
  public void revokeAttempts(int slotIndex, boolean keepFirst) {
    WorkerThread thread = threadsBySlot.get(slotIndex);
    if (thread != null && thread.lastAttempt != null && !thread.lastAttempt.hasEnded()) {
      context.core.onAttemptsRevoked(slotIndex, thread.lastAttempt);
    } else {
      commandRunner.revokeAttempts(slotIndex, keepFirst);
    }
  }

  @Override
  public void onValueChanged(AgentSession session, String key) {}

  @Override
  public void dropSession(AgentSession session, Runnable onDropped) {
    CompletableFuture<?>[] retirements =
        threadsBySlot.values().stream()
            .map(WorkerThread::retire)
            .toArray(CompletableFuture<?>[]::new);
    threadsBySlot.clear();
    var unused = CompletableFuture.allOf(retirements).thenRun(() -> context.runLocked(onDropped));
  }
}
