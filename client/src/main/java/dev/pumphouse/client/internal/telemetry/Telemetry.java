package dev.pumphouse.client.internal.telemetry;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.pumphouse.client.core.IncomingCall;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.core.tasks.TaskSettings;
import dev.pumphouse.client.internal.telemetry.AttemptTracer.AttemptSpan;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.LogLine;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.context.Scope;
import dev.pumphouse.worker.context.SubmitContext;
import dev.pumphouse.worker.context.TraceHeaders;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/**
 * The logs and traces of a session that has either. The methods whose names start with "on" require
 * the session's lock, and run none of the application's code. The others must not hold that lock.
 */
public final class Telemetry {
  private final boolean forwardsLogs;
  private final @Nullable AttemptTracer tracer;
  private final ValueTypes types;
  private final LongFunction<String> taskIdFormatter;
  private final Supplier<Map<String, String>> logLevels = LogLevels.createCache();
  private final ExportQueue exports = new ExportQueue();

  /** The attempts that were seen to start, by task number. */
  private final Map<Long, AttemptSpan> runningAttempts = new ConcurrentHashMap<>();

  public Telemetry(
      boolean forwardsLogs,
      @Nullable AttemptTracer tracer,
      ValueTypes types,
      LongFunction<String> taskIdFormatter) {
    this.forwardsLogs = forwardsLogs;
    this.tracer = tracer;
    this.types = types;
    this.taskIdFormatter = taskIdFormatter;
  }

  /** Returns {@code settings} with the calling thread's context. */
  public TaskSettings addContext(TaskSettings settings) {
    SubmitContext context =
        new SubmitContext(
            tracer == null ? Map.of() : TraceHeaders.captureHeaders(),
            forwardsLogs ? logLevels.get() : Map.of(),
            forwardsLogs ? requireNonNullElse(MDC.getCopyOfContextMap(), Map.of()) : Map.of());
    return new TaskSettings(
        settings.options(),
        settings.attributes().toBuilder()
            .setContext(UnsafeByteOperations.unsafeWrap(context.encode()))
            .build());
  }

  /** Gives the calling thread the MDC of the call's submit, and the span of its attempt. */
  public Scope enterCall(IncomingCall call) {
    SubmitContext context = SubmitContext.decode(call.call.getContext().asReadOnlyByteBuffer());
    AttemptSpan attempt = runningAttempts.get(call.task);
    // The MDC comes first, since an OpenTelemetry scope may add the trace's ids to it.
    Scope mdcScope =
        forwardsLogs
            ? LogForwarder.enterMdc(context.mdc(), taskIdFormatter.apply(call.task))
            : () -> {};
    Scope traceScope =
        attempt != null
            ? attempt.enterSpan()
            : tracer != null ? tracer.enterSubmitContext(context) : () -> {};
    return () -> {
      try (mdcScope) {
        traceScope.close();
      }
    };
  }

  public void onLog(TaskRecord task, LogLine line) {
    if (forwardsLogs) {
      String taskId = taskIdFormatter.apply(task.number);
      ByteString context = task.context;
      AttemptSpan attempt = runningAttempts.get(task.number);
      exports.addLogExport(
          (long) line.getSerializedSize() + context.size(),
          () -> {
            try (Scope unused = attempt == null ? null : attempt.enterSpan()) {
              LogForwarder.logLine(line, taskId, context, types);
            }
          });
    }
  }

  /** A reconnection repeats this event, and may have lost the end of an earlier attempt. */
  public void onAttemptStarted(TaskRecord task) {
    AttemptSpan earlier = runningAttempts.get(task.number);
    if (isTraced(task) && (earlier == null || earlier.attemptNumber != task.getAttempt())) {
      if (earlier != null) {
        exportSpan(earlier, TaskOutcome.getDefaultInstance());
      }
      runningAttempts.put(task.number, createSpan(task, task.getAttempt()));
    }
  }

  /** The task has not counted this retry yet. */
  public void onAttemptFailed(TaskRecord task, Failure failure) {
    endAttempt(task, TaskOutcome.newBuilder().setFailure(failure).build(), /* hasRun= */ true);
  }

  public void onTaskEnded(TaskRecord task) {
    TaskOutcome outcome = task.getResult().outcome;
    endAttempt(task, outcome, /* hasRun= */ outcome.getMicros() != 0 || outcome.getPid() != 0);
  }

  /** A short attempt ends without having been seen to start. */
  private void endAttempt(TaskRecord task, TaskOutcome outcome, boolean hasRun) {
    AttemptSpan attempt = runningAttempts.remove(task.number);
    if (attempt == null && hasRun && isTraced(task)) {
      attempt = createSpan(task, task.getRetryCount() + 1);
    }
    if (attempt != null) {
      exportSpan(attempt, outcome.toBuilder().clearValue().clearScriptOutput().build());
    }
  }

  /** Only the client that submitted a task knows its parent span. */
  private boolean isTraced(TaskRecord task) {
    return tracer != null && task.submitSequence != 0;
  }

  private AttemptSpan createSpan(TaskRecord task, int attemptNumber) {
    return requireNonNull(tracer)
    .new AttemptSpan(taskIdFormatter.apply(task.number), task.name, attemptNumber, task.context);
  }

  private void exportSpan(AttemptSpan attempt, TaskOutcome outcome) {
    Instant endedAt = Instant.now();
    exports.addSpanExport(
        (long) outcome.getSerializedSize() + attempt.getContextBytes(),
        () -> attempt.endSpan(outcome, endedAt));
  }

  /** Ends the spans of the attempts that outlive this client, and waits for the exports. */
  public void close() {
    for (Long task : List.copyOf(runningAttempts.keySet())) {
      AttemptSpan attempt = runningAttempts.remove(task);
      if (attempt != null) {
        exportSpan(attempt, TaskOutcome.getDefaultInstance());
      }
    }
    exports.close();
  }
}
