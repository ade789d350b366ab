package dev.pumphouse.client;

import dev.pumphouse.worker.Json;
import java.lang.reflect.RecordComponent;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A snapshot of a session's counters.
 *
 * <p>The lifetime counters, whose names end in "Ever", fall only when a result that cannot be
 * decoded moves from completed to failed; a named session keeps them from client to client. The
 * others count what this client's registry holds now, so they fall when tasks are forgotten or
 * purged.
 *
 * @param unread tasks that have ended, and whose outcome has not been read
 * @param completedDropped tasks that a completion channel with a capacity has dropped
 * @param logLinesDropped log lines that did not reach the listeners
 * @param slots how many tasks the cluster can run at a time
 */
public record Stats(
    long completedEver,
    long failedEver,
    long cancelledEver,
    long killedEver,
    long timedOutEver,
    long lostEver,
    long queued,
    long running,
    long completed,
    long failed,
    long cancelled,
    long killed,
    long timedOut,
    long lost,
    long unread,
    long completedDropped,
    long logLinesDropped,
    int slots) {

  public long finishedEver() {
    return completedEver + failedEver + cancelledEver + killedEver + timedOutEver + lostEver;
  }

  /** The tasks in the registry, in any state. */
  public long total() {
    return queued + running + completed + failed + cancelled + killed + timedOut + lost;
  }

  /** One flat object, with every accessor's name as a key. */
  public String toJson() {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("finishedEver", finishedEver());
    fields.put("total", total());
    try {
      for (RecordComponent component : Stats.class.getRecordComponents()) {
        fields.put(component.getName(), component.getAccessor().invoke(this));
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
    return Json.of(fields);
  }
}
