package dev.pumphouse.client.internal.telemetry;

import com.google.protobuf.ByteString;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.worker.context.Scope;
import dev.pumphouse.worker.context.SubmitContext;
import dev.pumphouse.worker.context.TraceHeaders;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Context;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Creates the spans of attempts. A worker could not end its own span when it crashes. */
public final class AttemptTracer {
  private final Tracer tracer;

  public AttemptTracer(Tracer tracer) {
    this.tracer = tracer;
  }

  /** For a handler call whose task another client submitted. */
  Scope enterSubmitContext(SubmitContext context) {
    return TraceHeaders.makeCurrent(TraceHeaders.toContext(context.traceHeaders()));
  }

  /**
   * One attempt. The constructor only records data, so it may run under the session's lock. The
   * other methods call the application's SDK, and must not.
   */
  final class AttemptSpan {
    final int attemptNumber;
    private final String taskId;
    private final String taskName;
    private final ByteString submitContext;
    private final Instant seenAt = Instant.now();
    private @Nullable Context context;

    AttemptSpan(String taskId, String taskName, int attemptNumber, ByteString submitContext) {
      this.taskId = taskId;
      this.taskName = taskName;
      this.attemptNumber = attemptNumber;
      this.submitContext = submitContext;
    }

    /** The span starts as late as possible, since only the outcome has its exact duration. */
    private synchronized Context getOrStartSpan(Instant startedAt) {
      if (context == null) {
        Context parent =
            TraceHeaders.toContext(
                SubmitContext.decode(submitContext.asReadOnlyByteBuffer()).traceHeaders());
        context =
            parent.with(
                tracer
                    .spanBuilder(taskName)
                    .setParent(parent)
                    .setSpanKind(SpanKind.CONSUMER)
                    .setStartTimestamp(startedAt)
                    .setAttribute("pumphouse.task.id", taskId)
                    .setAttribute("pumphouse.attempt", attemptNumber)
                    .startSpan());
      }
      return context;
    }

    int getContextBytes() {
      return submitContext.size();
    }

    Scope enterSpan() {
      return TraceHeaders.makeCurrent(getOrStartSpan(seenAt));
    }

    /** {@code outcome} is empty if this client will not learn how the attempt ends. */
    void endSpan(TaskOutcome outcome, Instant endedAt) {
      Instant startedAt =
          outcome.getMicros() == 0 ? seenAt : endedAt.minus(outcome.getMicros(), ChronoUnit.MICROS);
      Span span = Span.fromContext(getOrStartSpan(startedAt));
      if (outcome.getPid() != 0) {
        span.setAttribute("pumphouse.worker.pid", outcome.getPid());
      }
      if (outcome.hasFailure()) {
        recordFailure(span, outcome.getFailure(), endedAt);
      }
      span.end(endedAt);
    }
  }

  private static void recordFailure(Span span, Failure failure, Instant failedAt) {
    String kind = failure.getCause().name().replace("CAUSE_", "").toLowerCase(Locale.ROOT);
    String type = failure.getType().isEmpty() ? kind : failure.getType();
    span.setStatus(StatusCode.ERROR, failure.getMessage());
    span.setAttribute("error.type", type);
    span.addEvent(
        "exception",
        Attributes.builder()
            .put("exception.type", type)
            .put("exception.message", failure.getMessage())
            .put("exception.stacktrace", failure.getStack())
            .build(),
        failedAt);
  }
}
