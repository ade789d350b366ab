package dev.pumphouse.client.core;

import com.google.protobuf.ByteString;
import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.proto.Call;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.Reply;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** Lets each call run at most once, however often it arrives, and never after its deadline. */
public final class CallDeduplicator {
  private static final String DEADLINE_MESSAGE =
      "nobody pumped before the call's deadline, so the handler never ran. Call pump() or wait for"
          + " a task on the thread that opened the client, or use attach(executor)";

  private static final class Attempt {
    final long id;
    final TreeMap<Long, IncomingCall> calls = new TreeMap<>();
    long answeredBelow;

    Attempt(long id) {
      this.id = id;
    }
  }

  private final LongSupplier clock;
  private final Consumer<Reply> replies;
  private final Map<Long, Attempt> attemptsByTask = new HashMap<>();
  private final Set<IncomingCall> waitingCalls = new LinkedHashSet<>();
  private int restoreCount;

  CallDeduplicator(LongSupplier clock, Consumer<Reply> replies) {
    this.clock = clock;
    this.replies = replies;
  }

  /** Returns the call unless it is a duplicate. */
  public Optional<IncomingCall> receiveCall(long task, Call call) {
    Attempt attempt = attemptsByTask.get(task);
    if (attempt == null || attempt.id != call.getAttemptId()) {
      endAttempt(task);
      attempt = new Attempt(call.getAttemptId());
      attemptsByTask.put(task, attempt);
    }
    attempt.answeredBelow = Math.max(attempt.answeredBelow, call.getAnsweredBelow());
    attempt.calls.headMap(attempt.answeredBelow).clear();
    if (call.getNumber() < attempt.answeredBelow) {
      replies.accept(
          newReplyBuilder(call).build()); // The task has its reply; this one only ends the resends.
      return Optional.empty();
    }
    IncomingCall existing = attempt.calls.get(call.getNumber());
    if (existing != null) {
      if (existing.reply != null) {
        replies.accept(existing.reply);
      }
      return Optional.empty();
    }
    IncomingCall incoming =
        new IncomingCall(task, call, clock.getAsLong() + call.getTimeoutMillis(), restoreCount);
    attempt.calls.put(call.getNumber(), incoming);
    waitingCalls.add(incoming);
    return Optional.of(incoming);
  }

  /**
   * Returns whether the caller may run the handler. If so, the caller must answer or fail the call.
   */
  public boolean claimCall(IncomingCall call) {
    if (!call.claimed && clock.getAsLong() >= call.deadlineMillis) {
      rejectExpiredCall(call);
    }
    boolean available = !call.claimed;
    call.claimed = true;
    waitingCalls.remove(call);
    return available;
  }

  public void answerCall(IncomingCall call, ByteString value) {
    sendReply(call, newReplyBuilder(call.call).setValue(value));
  }

  public void failCall(IncomingCall call, Failure failure) {
    sendReply(call, newReplyBuilder(call.call).setFailure(failure));
  }

  public void rejectCall(IncomingCall call, String reason) {
    failCall(call, TaskOutcomes.createFailure(Cause.CAUSE_UNSPECIFIED, reason));
  }

  private void sendReply(IncomingCall call, Reply.Builder reply) {
    call.claimed = true;
    call.reply = reply.build();
    waitingCalls.remove(call);
    if (call.restoreCount == restoreCount) {
      replies.accept(call.reply);
    }
  }

  private static Reply.Builder newReplyBuilder(Call call) {
    return Reply.newBuilder().setAttemptId(call.getAttemptId()).setNumber(call.getNumber());
  }

  /** Drops the calls of the task's attempt: no caller waits for their replies any more. */
  public void endAttempt(long task) {
    Attempt attempt = attemptsByTask.isEmpty() ? null : attemptsByTask.remove(task);
    if (attempt != null) {
      attempt.calls.values().forEach(call -> call.claimed = true);
      attempt.calls.values().forEach(waitingCalls::remove);
    }
  }

  /**
   * Drops every call, and the replies of handlers that are still running. A restored coordinator
   * may issue their attempts' ids to other tasks.
   */
  void onRestored() {
    restoreCount++;
    List.copyOf(attemptsByTask.keySet()).forEach(this::endAttempt);
  }

  void rejectExpiredCalls() {
    long nowMillis = clock.getAsLong();
    waitingCalls.stream()
        .filter(call -> nowMillis >= call.deadlineMillis)
        .toList()
        .forEach(this::rejectExpiredCall);
  }

  private void rejectExpiredCall(IncomingCall call) {
    rejectCall(
        call,
        call.onExecutor
            ? "the handler's executor did not start the call within callTimeout, so the handler"
                + " never ran"
            : DEADLINE_MESSAGE);
  }

  void rejectWaitingCalls(String reason) {
    List.copyOf(waitingCalls).forEach(call -> rejectCall(call, reason));
  }
}
