package dev.pumphouse.agent.manual;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.core.OutcomeFactory;
import dev.pumphouse.agent.host.AgentContext;
import dev.pumphouse.proto.Reply;
import dev.pumphouse.task.LogLevel;
import dev.pumphouse.worker.attempt.Attempt;
import dev.pumphouse.worker.attempt.AttemptHost;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The host of an attempt in manual mode, which calls the agent's core without a pipe. */
record InProcessAttemptHost(
    AgentContext context,
    AssignedAttempt attempt,
    Map<String, Object> workerState,
    Consumer<CompletableFuture<?>> waiter)
    implements AttemptHost {
  @Override
  public void reportProgress(long attemptId, int percent, String message) {
    context.runLocked(() -> context.reporter.reportProgress(attempt, percent, message));
  }

  @Override
  public void writeLog(LogLevel level, String text) {
    context.runLocked(() -> context.reporter.reportLogLine(attempt, level.name(), text));
  }

  @Override
  public byte[] callHandler(long attemptId, String handler, byte[] arguments) {
    CompletableFuture<Reply> pendingReply = new CompletableFuture<>();
    ByteString wrapped = UnsafeByteOperations.unsafeWrap(arguments);
    context.runLocked(
        () -> context.reporter.callHandler(attempt, handler, wrapped, pendingReply::complete));
    waiter.accept(pendingReply);
    Reply reply = pendingReply.join();
    if (reply.hasFailure()) {
      throw Attempt.createCallException(handler, OutcomeFactory.toFailureInfo(reply.getFailure()));
    }
    return reply.getValue().toByteArray();
  }

  @Override
  public byte @Nullable [] getEncodedValue(String key) {
    ByteString value = context.getLocked(() -> attempt.getSession().getValue(key));
    return value.isEmpty() ? null : value.toByteArray();
  }

  @Override
  public Path getScratchDirectory(long attemptId) {
    return context.host.scratchRoot.resolve(Long.toString(attemptId));
  }

  @Override
  public Map<String, Object> getWorkerState() {
    return workerState;
  }
}
