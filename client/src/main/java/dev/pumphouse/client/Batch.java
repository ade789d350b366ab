package dev.pumphouse.client;

import com.google.common.collect.Iterators;
import dev.pumphouse.client.core.acks.SequentialSpliterator;
import dev.pumphouse.client.internal.batch.BatchExecution;
import dev.pumphouse.client.internal.tasks.TaskController;
import dev.pumphouse.proto.StopSpec;
import java.time.Duration;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * The outcomes of a {@link Pumphouse#map}, one for each input that it takes. Iterating waits for
 * them, pumping on the pump's thread, and makes the batch take more inputs. One thread at a time
 * may iterate; any thread may count or cancel.
 *
 * <p>A batch over a {@link Collection} also advances in {@link Pumphouse#pump()} and {@link
 * Pumphouse#awaitAll()}, until it holds 65,536 outcomes, or 16 MiB, that have not been taken.
 *
 * <p>In a named session, an iterator acknowledges an outcome when it is asked for the next, unless
 * acknowledgement is {@linkplain BatchOptions#explicitAcknowledgement explicit}.
 *
 * <p>If the source throws, the iterator throws that after the outcomes of the inputs before it.
 */
public final class Batch<T extends @Nullable Object, R extends @Nullable Object>
    implements Iterable<Outcome<T, R>>, AutoCloseable {
  private final BatchExecution<T> execution;
  private final TaskController controller;

  Batch(BatchExecution<T> execution, TaskController controller) {
    this.execution = execution;
    this.controller = controller;
  }

  @Override
  public Iterator<Outcome<T, R>> iterator() {
    return Iterators.transform(
        execution.iterateEntries(/* acknowledges= */ true),
        entry -> new Outcome<>(entry, controller));
  }

  /**
   * In a named session the spliterator does not split, since that would acknowledge outcomes before
   * their use.
   */
  @Override
  public Spliterator<Outcome<T, R>> spliterator() {
    Spliterator<Outcome<T, R>> splitting = Iterable.super.spliterator();
    return controller.session().core.isNamed() ? new SequentialSpliterator<>(splitting) : splitting;
  }

  /** The outcomes that have not been taken yet. Closing the stream closes the batch. */
  public Stream<Outcome<T, R>> stream() {
    return StreamSupport.stream(spliterator(), /* parallel= */ false).onClose(this::close);
  }

  /**
   * Declares that the application has finished with every outcome taken so far, and returns when
   * the coordinator has stored that. The batch may have ended or been closed.
   */
  public void acknowledge() {
    controller
        .reader()
        .acknowledgeAndSync(
            () -> controller.session().acks.acknowledgeScope(execution.state.scope));
  }

  /**
   * Acknowledges an outcome of this batch whose task completed, but whose result is unusable. Its
   * input counts as failed for {@code reason}, also in later runs, where {@link
   * BatchOptions#rerunFailures} runs it again. Call this method before the outcome is otherwise
   * acknowledged. A task that did not complete keeps its own state and error.
   */
  public void acknowledgeAsFailed(Outcome<T, R> outcome, String reason) {
    execution.markFailed(outcome.entry, reason);
    outcome.acknowledge();
  }

  /**
   * Runs the batch to its end, and returns the results in the order of their inputs. A named batch
   * acknowledges none of them unless this method returns them all, and then only when a result of
   * {@link TaskHandle#await()} would be: {@link Pumphouse#close()} acknowledges none. Call {@link
   * #acknowledge()} when they are stored.
   *
   * @throws TaskFailedException for the first task that does not complete. The batch is then
   *     closed.
   * @throws IllegalStateException if the batch has resumed, and so lacks an earlier run's results
   */
  @SuppressWarnings("unchecked") // R is the result type of the batch's function.
  public List<R> results() {
    return (List<R>) execution.collectResults();
  }

  /** A snapshot of the batch's progress. */
  public BatchCounts counts() {
    return controller.monitor().callLocked(execution.state::getCounts);
  }

  /** The first 10,000 inputs that the batch has skipped because they failed in an earlier run. */
  public List<EarlierFailure<T>> earlierFailures() {
    return controller.monitor().callLocked(execution.state::listEarlierFailures);
  }

  /** Whether the batch has been cancelled or closed, or has stopped after too many failures. */
  public boolean isStopped() {
    return controller.monitor().callLocked(execution.state::isStopped);
  }

  /** Takes no more inputs, and cancels its tasks. Their outcomes are still delivered. */
  public void cancel() {
    controller
        .monitor()
        .runAndSignal(() -> execution.state.stopTasks(StopSpec.getDefaultInstance()));
  }

  /** Like {@link #cancel()}, but tasks that are still running after {@code grace} are killed. */
  public void cancel(Duration grace) {
    StopSpec spec = TaskController.createGracefulStop(grace);
    controller.monitor().runAndSignal(() -> execution.state.stopTasks(spec));
  }

  /**
   * Abandons the batch. An unnamed batch's tasks are killed, and their outcomes dropped. A named
   * batch's tasks continue, and its unacknowledged outcomes are kept until it resumes.
   */
  @Override
  public void close() {
    execution.close();
  }
}
