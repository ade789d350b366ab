package dev.pumphouse.agent.manual;

import dev.pumphouse.agent.core.AgentSession;
import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.AttemptRunner;
import dev.pumphouse.agent.core.OutcomeFactory;
import dev.pumphouse.agent.core.WorkerConfig;
import dev.pumphouse.agent.host.AgentContext;
import dev.pumphouse.agent.host.HookEncoder;
import dev.pumphouse.agent.host.HostServices;
import dev.pumphouse.common.util.ErrorMessages;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.attempt.Attempt;
import dev.pumphouse.worker.attempt.AttemptHost;
import dev.pumphouse.worker.attempt.FailureInfo;
import dev.pumphouse.worker.attempt.WorkerState;
import dev.pumphouse.worker.function.TaskInvoker;
import dev.pumphouse.worker.pipe.Frame;
import dev.pumphouse.worker.runtime.WorkerHook;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs one attempt at a time in this JVM, as one reused worker would. Commands run as usual. */
public final class ManualRunner implements AttemptRunner {
  private final AgentContext context;
  private final AttemptRunner commandRunner;
  private final ClassLoader loader;
  private final Map<String, Object> workerState = new ConcurrentHashMap<>();
  private CompletableFuture<ManualAttempt> nextAttempt = new CompletableFuture<>();
  private @Nullable Attempt runningAttempt;
  private boolean initialised;

  public ManualRunner(AgentContext context, AttemptRunner commandRunner, ClassLoader loader) {
    this.context = context;
    this.commandRunner = commandRunner;
    this.loader = loader;
  }

  public CompletableFuture<ManualAttempt> awaitNextAttempt() {
    CompletableFuture<ManualAttempt> future = new CompletableFuture<>();
    context.runLocked(() -> nextAttempt = future);
    return future;
  }

  /** Does what a worker does when it retires. */
  public void closeWorkerState() {
    WorkerState.closeValues(workerState);
  }

  @Override
  public void enqueueAttempts(int slotIndex, List<AssignedAttempt> attempts) {
    AssignedAttempt assigned = attempts.get(0);
    if (assigned.getKind() == Kind.KIND_COMMAND) {
      commandRunner.enqueueAttempts(slotIndex, attempts);
      nextAttempt.complete(waiter -> {});
    } else {
      nextAttempt.complete(waiter -> runAndReport(assigned, waiter));
    }
  }

  void runAndReport(AssignedAttempt assigned, Consumer<CompletableFuture<?>> waiter) {
    AttemptHost host = new InProcessAttemptHost(context, assigned, workerState, waiter);
    TaskOutcome.Builder outcome;
    try {
      outcome = runAttempt(assigned, host);
    } catch (CompletionException | IllegalArgumentException e) {
      outcome = OutcomeFactory.fromFailure(Cause.CAUSE_INVALID, ErrorMessages.describeError(e));
    }
    HostServices.tryDeleteTree(host.getScratchDirectory(assigned.id));
    reportOutcome(assigned, outcome);
  }

  /** No process can be killed, so a kill or a timeout takes effect when the task returns. */
  private void reportOutcome(AssignedAttempt assigned, TaskOutcome.Builder ownOutcome) {
    context.runLocked(
        () -> {
          runningAttempt = null;
          if (assigned.hasEnded()) {
            return; // An InProcessRunner has abandoned this thread.
          }
          TaskOutcome.Builder outcome =
              assigned.isKillRequired() ? OutcomeFactory.fromStopReason(assigned) : ownOutcome;
          context.core.onAttemptEnded(assigned, outcome.build());
        });
  }

  private TaskOutcome.Builder runAttempt(AssignedAttempt assigned, AttemptHost host) {
    WorkerConfig config = assigned.getWorkerConfig();
    Attempt attempt = createAttempt(assigned, host);
    if (initialised && config.profile.hasReset()) {
      initialised = runHook(Frame.Type.RESET, config, attempt) == null;
    }
    if (!initialised) {
      closeWorkerState();
      FailureInfo failure =
          config.profile.hasInit() ? runHook(Frame.Type.INIT, config, attempt) : null;
      if (failure != null && !config.continuesAfterFailedInit()) {
        return OutcomeFactory.fromInitFailure(failure);
      }
      initialised = true;
    }
    if (!context.getLocked(() -> tryStartAttempt(assigned, attempt))) {
      return OutcomeFactory.fromStopReason(assigned);
    }
    long startNanos = System.nanoTime();
    Attempt.Result result = attempt.run();
    return OutcomeFactory.fromResult(assigned, result.kind(), result.value(), result.failure())
        .setMicros(Math.max(1, (System.nanoTime() - startNanos) / 1000));
  }

  /** Returns false if the attempt was killed before this call, as during the init. */
  private boolean tryStartAttempt(AssignedAttempt assigned, Attempt attempt) {
    if (assigned.isKillRequired()) {
      return false;
    }
    runningAttempt = attempt;
    context.reporter.recordStart(assigned, ProcessHandle.current().pid());
    if (assigned.getStopReason() != null) {
      attempt.cancel();
    }
    return true;
  }

  private Attempt createAttempt(AssignedAttempt assigned, AttemptHost host) {
    byte[] argument =
        assigned.getKind() == Kind.KIND_SCRIPT
            ? context
                .host
                .compiler
                .compileScript(assigned.getWorkerConfig().profile, assigned.argument.toStringUtf8())
                .join()
            : assigned.argument.toByteArray();
    byte[] function = assigned.boundDefinition.definition().getFunction().toByteArray();
    ValueTypes types = createValueTypes(assigned.getWorkerConfig());
    return new Attempt(
        host,
        assigned.id,
        assigned.getSession().id,
        assigned.taskNumber,
        assigned.attemptNumber,
        new TaskInvoker(function, types),
        argument,
        assigned.submitContext.toByteArray(),
        types);
  }

  private @Nullable FailureInfo runHook(Frame.Type type, WorkerConfig config, Attempt attempt) {
    Frame frame = HookEncoder.encodeHook(type, config.profile, context.host.compiler);
    return new WorkerHook(frame, createValueTypes(config)).runBefore(attempt);
  }

  private ValueTypes createValueTypes(WorkerConfig config) {
    return ValueTypes.of(loader, config.profile.getCodecs().toByteArray());
  }

  @Override
  public void stopAttempt(AssignedAttempt attempt) {
    if (attempt.getKind() == Kind.KIND_COMMAND) {
      commandRunner.stopAttempt(attempt);
    } else if (runningAttempt != null) {
      runningAttempt.cancel();
    }
  }

  /** This runner holds only one attempt, which is running. */
  @Override
  public void revokeAttempts(int slotIndex, boolean keepFirst) {}

  @Override
  public void onValueChanged(AgentSession session, String key) {}

  @Override
  public void dropSession(AgentSession session, Runnable onDropped) {
    onDropped.run();
  }
}
