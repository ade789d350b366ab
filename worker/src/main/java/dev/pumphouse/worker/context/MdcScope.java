package dev.pumphouse.worker.context;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** Replaces the MDC of one of the application's threads. */
public final class MdcScope implements Scope {
  private final @Nullable Map<String, String> previous = MDC.getCopyOfContextMap();

  public MdcScope(Map<String, String> mdc) {
    MDC.setContextMap(mdc);
  }

  @Override
  public void close() {
    if (previous == null) {
      MDC.clear();
    } else {
      MDC.setContextMap(previous);
    }
  }
}
