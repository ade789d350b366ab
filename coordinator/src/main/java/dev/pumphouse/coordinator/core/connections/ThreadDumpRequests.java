package dev.pumphouse.coordinator.core.connections;

import dev.pumphouse.common.util.Durations;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.proto.AgentInstruction;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The requests for thread dumps that await one agent's answer. */
public final class ThreadDumpRequests {
  private static final long TIMEOUT_MILLIS = 5000;
  private static final int MAX_PENDING_COUNT = 64;

  private record Request(
      long attemptId,
      long expiresAtMillis,
      Consumer<String> onDump,
      Consumer<RequestRejectedException> onFailure) {}

  private final Consumer<AgentInstruction> agent;
  private final List<Request> requests = new ArrayList<>();

  ThreadDumpRequests(Consumer<AgentInstruction> agent) {
    this.agent = agent;
  }

  /**
   * Unless this method throws, exactly one callback runs later. Requests for one attempt share a
   * dump.
   */
  public void addRequest(
      long attemptId,
      long monotonicMillis,
      Consumer<String> onDump,
      Consumer<RequestRejectedException> onFailure) {
    if (requests.size() >= MAX_PENDING_COUNT) {
      throw RequestRejectedException.conflict(
          "the task's agent already has " + MAX_PENDING_COUNT + " requests for thread dumps");
    }
    if (requests.stream().noneMatch(request -> request.attemptId() == attemptId)) {
      agent.accept(AgentInstruction.newBuilder().setDumpThreads(attemptId).build());
    }
    requests.add(new Request(attemptId, monotonicMillis + TIMEOUT_MILLIS, onDump, onFailure));
  }

  public void completeRequests(long attemptId, String text) {
    Predicate<Request> answered = request -> request.attemptId() == attemptId;
    if (text.isEmpty()) {
      failRequests(answered, "no worker is running the task: it waits for one, or has just ended");
    } else {
      removeRequests(answered).forEach(request -> request.onDump().accept(text));
    }
  }

  public void failExpiredRequests(long monotonicMillis) {
    if (!requests.isEmpty()) {
      failRequests(
          request -> monotonicMillis >= request.expiresAtMillis(),
          "the task's worker did not answer within "
              + Durations.format(TIMEOUT_MILLIS)
              + ": it is frozen, out of memory or suspended by a debugger, or has exited");
    }
  }

  public void failAllRequests() {
    failRequests(request -> true, "the task's agent has disconnected");
  }

  private void failRequests(Predicate<Request> filter, String reason) {
    removeRequests(filter)
        .forEach(request -> request.onFailure().accept(RequestRejectedException.conflict(reason)));
  }

  private List<Request> removeRequests(Predicate<Request> filter) {
    List<Request> removed = requests.stream().filter(filter).toList();
    requests.removeIf(filter);
    return removed;
  }
}
