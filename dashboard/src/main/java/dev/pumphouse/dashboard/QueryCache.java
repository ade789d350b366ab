package dev.pumphouse.dashboard;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.pumphouse.common.transport.ControlCall;
import dev.pumphouse.common.transport.UnaryRpcClient;
import dev.pumphouse.dashboard.view.DisplayLabels;
import dev.pumphouse.proto.ControlGrpc.ControlBlockingStub;
import dev.pumphouse.proto.EmptyMessage;
import dev.pumphouse.proto.FailureGroup;
import dev.pumphouse.proto.Name;
import dev.pumphouse.proto.ScheduleDetail;
import dev.pumphouse.proto.ScheduleInfo;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskDetail;
import dev.pumphouse.proto.TaskFilter;
import dev.pumphouse.proto.TaskInfo;
import dev.pumphouse.proto.TaskPage;
import dev.pumphouse.proto.TaskQuery;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * The pages' queries to the coordinator. One coordinator thread serves every query and also runs
 * the cluster, so all tabs share each response for about a second.
 */
final class QueryCache implements AutoCloseable {
  /**
   * Just under the pages' poll interval, so that a single tab never gets the same response twice.
   */
  static final Duration TIME_TO_LIVE = Duration.ofMillis(900);

  static final int MAX_ENTRIES = 256;

  private static final EmptyMessage EMPTY_REQUEST = EmptyMessage.getDefaultInstance();
  private static final int MAX_TASKS = 1000;

  private final UnaryRpcClient rpcClient;
  private final TaskSearchCache searches;
  private final Cache<String, Object> responses =
      Caffeine.newBuilder().expireAfterWrite(TIME_TO_LIVE).maximumSize(MAX_ENTRIES).build();

  QueryCache(UnaryRpcClient rpcClient) {
    this.rpcClient = rpcClient;
    this.searches =
        new TaskSearchCache(filter -> rpcClient.callControl(control -> control.listTasks(filter)));
  }

  TaskPage searchTasks(TaskFilter filter) {
    return searches.getPage(filter);
  }

  TaskPage listRunningTasks() {
    return listTasks("running", TaskFilter.newBuilder().addStates(State.STATE_RUNNING));
  }

  /** The newest tasks of the history. */
  List<TaskInfo> listEndedTasks() {
    return listTasks("ended", TaskFilter.newBuilder().setHistory(true)).getTasksList();
  }

  List<TaskInfo> listUnsuccessfulTasks() {
    return listTasks(
            "unsuccessful",
            TaskFilter.newBuilder().setHistory(true).addAllStates(DisplayLabels.UNSUCCESSFUL))
        .getTasksList();
  }

  private TaskPage listTasks(String key, TaskFilter.Builder filter) {
    return getCached(key, control -> control.listTasks(filter.setLimit(MAX_TASKS).build()));
  }

  List<FailureGroup> listFailureGroups() {
    return getCached("failures", control -> control.listFailures(EMPTY_REQUEST)).getGroupsList();
  }

  List<ScheduleInfo> listSchedules() {
    return getCached("schedules", control -> control.listSchedules(EMPTY_REQUEST))
        .getSchedulesList();
  }

  Optional<TaskDetail> findTask(String id) {
    return findCached(
        "task " + id, control -> control.getTask(TaskQuery.newBuilder().setId(id).build()));
  }

  Optional<ScheduleDetail> findSchedule(String name) {
    return findCached(
        "schedule " + name,
        control -> control.getSchedule(Name.newBuilder().setName(name).build()));
  }

  /** Caches NOT_FOUND too, since tabs stay open on tasks that have left the history. */
  private <T> Optional<T> findCached(String key, Function<ControlBlockingStub, T> query) {
    return getCached(key, control -> ControlCall.getIfFound(() -> query.apply(control)));
  }

  @SuppressWarnings("unchecked") // Each key always has the same query, and so the same type.
  private <T> T getCached(String key, Function<ControlBlockingStub, T> query) {
    return (T) requireNonNull(responses.get(key, unused -> rpcClient.callControl(query)));
  }

  /** Called after an action, so that the next page load shows the action's effect. */
  void invalidateAll() {
    responses.invalidateAll();
    searches.invalidateAll();
  }

  @Override
  public void close() {
    searches.close();
  }
}
