package dev.pumphouse.worker.logging;

import dev.pumphouse.worker.context.AttemptScope;
import dev.pumphouse.worker.context.SubmitContext;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.helpers.BasicMDCAdapter;

/**
 * In each attempt, every thread's MDC starts as that of the submit. So the threads of a pool that
 * outlives a task never log with that task's entries.
 */
final class TaskMdcAdapter extends BasicMDCAdapter {
  private record ThreadMdc(SubmitContext context, Map<String, String> entries) {}

  @SuppressWarnings("ThreadLocalUsage") // A worker has one adapter.
  private final ThreadLocal<@Nullable ThreadMdc> threadMdc = new ThreadLocal<>();

  /** Returns the calling thread's own map. */
  @SuppressWarnings("ReferenceEquality") // Two attempts can have equal contexts.
  Map<String, String> getEntries() {
    SubmitContext context = AttemptScope.getLoggingContext();
    ThreadMdc current = threadMdc.get();
    if (current == null || current.context() != context) {
      current = new ThreadMdc(context, new HashMap<>(context.mdc()));
      threadMdc.set(current);
    }
    return current.entries();
  }

  @Override
  public void put(String key, String value) {
    getEntries().put(key, value);
  }

  @Override
  public @Nullable String get(String key) {
    return getEntries().get(key);
  }

  @Override
  public void remove(String key) {
    getEntries().remove(key);
  }

  @Override
  public void clear() {
    getEntries().clear();
  }

  @Override
  public Map<String, String> getCopyOfContextMap() {
    return new HashMap<>(getEntries());
  }

  @Override
  public void setContextMap(@Nullable Map<String, String> entries) {
    clear();
    if (entries != null) {
      getEntries().putAll(entries);
    }
  }
}
