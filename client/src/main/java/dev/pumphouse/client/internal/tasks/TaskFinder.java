package dev.pumphouse.client.internal.tasks;

import dev.pumphouse.client.core.session.SessionCore;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.internal.pump.CoordinatorConnection;
import dev.pumphouse.client.internal.pump.SessionMonitor;
import dev.pumphouse.common.protocol.TaskId;
import dev.pumphouse.common.transport.ControlCall;
import dev.pumphouse.proto.ControlGrpc;
import dev.pumphouse.proto.TaskQuery;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Looks up tasks. Only an earlier client's task, in a named session, needs a round trip. */
public record TaskFinder(
    SessionMonitor monitor, CoordinatorConnection connection, SessionCore session) {

  /** Oldest first. */
  public List<TaskRecord> listTasks(Predicate<TaskRecord> filter) {
    return monitor.callLocked(() -> session.table.listTasks(filter));
  }

  public Optional<TaskRecord> findTask(String id) {
    return TaskId.parse(id)
        .filter(taskId -> taskId.session() == session.core.getSessionId())
        .map(taskId -> findTask(id, taskId.task()));
  }

  private @Nullable TaskRecord findTask(String id, long number) {
    TaskRecord local = monitor.callLocked(() -> session.table.findTask(number));
    if (local != null || !session.core.isNamed() || monitor.hasEnded()) {
      return local;
    }
    boolean live = connection.callControl(control -> isLive(control, id));
    monitor.syncWithCoordinator(); // If the task has just ended, its outcome is in transit.
    return monitor.callLocked(
        () -> live ? session.table.getOrAdoptTask(number) : session.table.findTask(number));
  }

  private static boolean isLive(ControlGrpc.ControlBlockingStub control, String id) {
    TaskQuery withoutLog = TaskQuery.newBuilder().setId(id).setLogFrom(Long.MAX_VALUE).build();
    return ControlCall.getIfFound(() -> control.getTask(withoutLog))
        .filter(detail -> detail.getTask().getEndedAt() == 0)
        .isPresent();
  }
}
