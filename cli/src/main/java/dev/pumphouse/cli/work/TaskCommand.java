package dev.pumphouse.cli.work;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pumphouse.cli.output.OutputException;
import dev.pumphouse.cli.support.ClientCommand;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskDetail;
import dev.pumphouse.proto.TaskQuery;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs tasks and waits for them: on the ticket's cluster or, with no ticket, an embedded one. */
public abstract class TaskCommand extends ClientCommand {
  private static final long EXPLAIN_DELAY_SECONDS = 2;

  @Mixin protected CommonTaskOptions commonOptions = new CommonTaskOptions();

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description = "End each attempt that runs for longer than this, such as 30s or 5m.")
  @Nullable Duration timeout;

  @Option(
      names = "--exclusive",
      paramLabel = "KEY",
      description = "Never run concurrently with another task of the cluster that has this key.")
  @Nullable String exclusionKey;

  @Option(
      names = "--exclusive-limit",
      paramLabel = "N",
      description = "Let up to N tasks with that key run at a time. Default: 1.")
  @Nullable Integer exclusionLimit;

  private final CompletableFuture<OutputException> outputFailure = new CompletableFuture<>();

  protected final TaskOptions buildTaskOptions() {
    TaskOptions options = commonOptions.buildTaskOptions();
    if (exclusionKey != null) {
      options = options.exclusive(exclusionKey, exclusionLimit == null ? 1 : exclusionLimit);
    } else if (exclusionLimit != null) {
      throw new IllegalArgumentException("--exclusive-limit needs --exclusive KEY");
    }
    return timeout == null ? options : options.timeout(timeout);
  }

  protected final boolean isEmbedded() {
    return connectOptions.ticket == null;
  }

  protected final Pumphouse openSession(PumphouseBuilder builder) {
    commonOptions.addEnvironmentTo(builder);
    if (!isEmbedded()) {
      Pumphouse house = connectSession(builder);
      if (terminal.isInteractive()) {
        CompletableFuture.delayedExecutor(EXPLAIN_DELAY_SECONDS, SECONDS)
            .execute(() -> printQueuedReason(house));
      }
      return house;
    }
    // An embedded cluster would ignore these options, and the tasks would run on an unintended
    // host.
    if (!commonOptions.labels.isEmpty()
        || !connectOptions.addresses.isEmpty()
        || exclusionKey != null) {
      throw new IllegalArgumentException(
          "--label, --exclusive and --address need a cluster: give --ticket FILE, or set"
              + " PUMPHOUSE_TICKET");
    }
    return builder.embedded();
  }

  /** Runs {@code write} in a listener. On failure returns false, and {@link #awaitTask} throws. */
  final boolean tryWrite(Runnable write) {
    try {
      write.run();
      return true;
    } catch (OutputException e) {
      outputFailure.complete(e);
      return false;
    }
  }

  /**
   * Waits until {@code task} ends. If its output cannot be written, runs {@code stop} and throws.
   */
  final void awaitTask(Pumphouse house, TaskHandle<?> task, Runnable stop) {
    var unused = outputFailure.thenRun(stop);
    house.awaitAll(task);
    terminal.clearStatus();
    if (outputFailure.isDone()) {
      throw outputFailure.join();
    }
  }

  /** If every task is still queued, prints the coordinator's explanation for the first task. */
  private void printQueuedReason(Pumphouse house) {
    List<TaskHandle<?>> tasks = house.tasks();
    if (tasks.isEmpty() || tasks.stream().anyMatch(task -> task.state() != TaskState.QUEUED)) {
      return;
    }
    TaskQuery query = TaskQuery.newBuilder().setId(tasks.get(0).id()).build();
    try {
      TaskDetail detail = callControl(control -> control.getTask(query));
      if (detail.getTask().getState() == State.STATE_QUEUED) {
        terminal.printDiagnostic("task " + query.getId() + " is waiting: " + detail.getWhy());
      }
    } catch (CoordinatorRpcException e) {
      terminal.printDiagnostic("waiting: " + e.getMessage());
    }
  }
}
