package dev.pumphouse.coordinator.core.connections;

import static dev.pumphouse.coordinator.core.state.Transaction.newChangeBuilder;

import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.core.model.CoreClock;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.core.model.RequestValidator;
import dev.pumphouse.coordinator.core.state.Session;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.coordinator.core.state.TaskOwner;
import dev.pumphouse.coordinator.core.state.Transaction;
import dev.pumphouse.proto.AgentInstruction;
import dev.pumphouse.proto.Call;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.Reply;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Routes handler calls. An agent repeats a call until it has the reply, and a client answers a
 * repeated call from memory, so only one fact is stored: that a client may have received a call. If
 * that client's lease ends, the call is never delivered to the next client.
 */
public record CallRouter(Transaction transaction, CoreClock clock, CoordinatorLimits limits) {
  private static final int MAX_PENDING_CALLS = 10_000;
  private static final long CALL_OVERHEAD_BYTES = 250;
  private static final String IN_DOUBT_MESSAGE =
      "outcome unknown: the client that received this call disconnected before it replied, so the"
          + " handler may or may not have run";

  record PendingCall(Task task, Call call, long deadlineMillis) {
    boolean mayHaveBeenDelivered() {
      return call.getNumber() <= task.execution.getCallsDelivered();
    }

    /** Adds the call to the memory usage if {@code sign} is 1, and subtracts it if -1. */
    void updateUsage(int sign) {
      task.getOwner().memory.callBytes += sign * (CALL_OVERHEAD_BYTES + call.getSerializedSize());
    }

    boolean isInDoubt() {
      return call.getNumber() <= task.execution.getCallsInDoubt();
    }
  }

  public void routeCall(Task task, Call call) {
    if (call.getAttemptId() != task.attemptId) {
      throw RequestRejectedException.invalid(
          "Call.attempt_id is "
              + call.getAttemptId()
              + ", but AgentMessage.attempt_id is "
              + task.attemptId);
    }
    long timeoutMillis = RequestValidator.clampMillis(call.getTimeoutMillis());
    PendingCall pending = new PendingCall(task, call, clock.getMonotonicMillis() + timeoutMillis);
    if (task.getOwner().closed) {
      failCall(pending, "its session is closed");
    } else if (!(task.getOwner() instanceof Session session)) {
      failCall(pending, "a schedule run has no client, and so no handlers");
    } else if (pending.isInDoubt()) {
      failCall(pending, IN_DOUBT_MESSAGE);
    } else {
      Map<Long, PendingCall> calls =
          getPendingCalls(session).computeIfAbsent(task.attemptId, id -> new LinkedHashMap<>());
      PendingCall repeated = calls.get(call.getNumber());
      long callBytes = session.memory.callBytes;
      if (repeated == null && calls.size() >= MAX_PENDING_CALLS) {
        failCall(pending, "the task already waits for " + MAX_PENDING_CALLS + " replies");
      } else if (repeated == null
          && !pending.mayHaveBeenDelivered()
          && callBytes > 0
          && callBytes + call.getSerializedSize() > limits.getMaxCallBytes()
          && session.memory.getTotalBytes() + call.getSerializedSize()
              > limits.getHardLimitBytes()) {
        failCall(
            pending,
            "the calls that await a reply fill their share of the coordinator's memory ("
                + limits.getMaxCallBytes()
                + " bytes)");
      } else {
        calls.put(call.getNumber(), pending);
        pending.updateUsage(1);
        if (repeated != null) {
          repeated.updateUsage(-1);
        }
        deliverCall(session, pending);
      }
    }
  }

  public void routeReply(Session session, Reply reply) {
    Map<Long, PendingCall> calls = getPendingCalls(session).get(reply.getAttemptId());
    PendingCall pending = calls == null ? null : calls.remove(reply.getNumber());
    if (pending != null) {
      pending.updateUsage(-1);
      sendReply(pending, reply);
    }
  }

  /** Fails the calls in doubt and redelivers the others, after a client attached or detached. */
  public void onClientChanged(Session session) {
    failCalls(session, PendingCall::isInDoubt, IN_DOUBT_MESSAGE);
    for (Map<Long, PendingCall> calls : getPendingCalls(session).values()) {
      calls.values().forEach(pending -> deliverCall(session, pending));
    }
  }

  /**
   * Fails the undelivered calls of a detached named session at their deadlines. An attached client
   * enforces deadlines itself, and an anonymous session's client reconnects or loses the session.
   */
  public void failExpiredCalls(Session session) {
    if (session.isNamed()
        && !OwnerPresence.of(session).isAttached()
        && !getPendingCalls(session).isEmpty()) {
      failCalls(
          session,
          pending ->
              !pending.mayHaveBeenDelivered()
                  && pending.deadlineMillis() <= clock.getMonotonicMillis(),
          "no client was attached to session \""
              + session.getName()
              + "\" before the call's deadline, so the handler never ran");
    }
  }

  /** Discards the pending calls of the task's attempt, which has ended. */
  public static void discardCalls(Task task) {
    Map<Long, Map<Long, PendingCall>> pendingCalls = getPendingCalls(task.getOwner());
    Map<Long, PendingCall> calls =
        pendingCalls.isEmpty() ? null : pendingCalls.remove(task.attemptId);
    if (calls != null) {
      calls.values().forEach(pending -> pending.updateUsage(-1));
    }
  }

  private static Map<Long, Map<Long, PendingCall>> getPendingCalls(TaskOwner owner) {
    return OwnerPresence.of(owner).pendingCalls;
  }

  private void deliverCall(Session session, PendingCall pending) {
    if (!OwnerPresence.of(session).isAttached()) {
      return;
    }
    if (session.isNamed() && !pending.mayHaveBeenDelivered()) {
      transaction.write(
          newChangeBuilder(pending.task()).setCallDelivered(pending.call().getNumber()));
    }
    long remainingMillis = Math.max(0, pending.deadlineMillis() - clock.getMonotonicMillis());
    TaskEventForwarder.send(
        pending.task(),
        ClientEvent.newBuilder()
            .setCall(pending.call().toBuilder().setTimeoutMillis(remainingMillis)));
  }

  private static void failCalls(Session session, Predicate<PendingCall> filter, String message) {
    for (Map<Long, PendingCall> calls : getPendingCalls(session).values()) {
      for (PendingCall pending : calls.values().stream().filter(filter).toList()) {
        calls.remove(pending.call().getNumber());
        pending.updateUsage(-1);
        failCall(pending, message);
      }
    }
  }

  private static void failCall(PendingCall pending, String message) {
    sendReply(
        pending,
        Reply.newBuilder()
            .setAttemptId(pending.call().getAttemptId())
            .setNumber(pending.call().getNumber())
            .setFailure(TaskOutcomes.createFailure(Cause.CAUSE_UNSPECIFIED, message))
            .build());
  }

  private static void sendReply(PendingCall pending, Reply reply) {
    AgentConnection agent = AgentPresence.findConnection(pending.task());
    if (agent != null) {
      agent.sendInstruction(
          pending.task().getOwner(), AgentInstruction.newBuilder().setReply(reply));
    }
  }
}
