package dev.pumphouse.agent.core;

import dev.pumphouse.proto.Call;
import dev.pumphouse.proto.Progress;
import dev.pumphouse.proto.Reply;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The state of an attempt's logs, progress, calls and chunks. Created lazily: most have none. */
final class AttemptOutput {
  record PendingCall(Call call, long deadlineMillis, Consumer<Reply> onReply) {}

  final TreeMap<Long, PendingCall> pendingCalls = new TreeMap<>();
  final UnackedOutputBuffer unackedOutput = new UnackedOutputBuffer();
  long lastCallNumber;
  @Nullable Progress unsentProgress;

  final LogBudget logBudget = new LogBudget(/* streamed= */ false);

  /** Separate, so that a script's streamed output cannot displace its {@code runtime.log} lines. */
  final LogBudget streamedLogBudget = new LogBudget(/* streamed= */ true);

  long streamedStdoutBytes;
  long streamedStderrBytes;
}
