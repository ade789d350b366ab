package dev.pumphouse.worker.attempt;

import dev.pumphouse.task.LogLevel;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The services that an attempt needs from its host: a worker, or the manual scheduler. */
public interface AttemptHost {
  void reportProgress(long attemptId, int percent, String message);

  void writeLog(LogLevel level, String text);

  /** Returns the encoded reply, or throws the result of {@link Attempt#createCallException}. */
  byte[] callHandler(long attemptId, String handler, byte[] arguments);

  /** Returns the encoded blackboard value of {@code key}, or null if there is none. */
  byte @Nullable [] getEncodedValue(String key);

  Path getScratchDirectory(long attemptId);

  Map<String, Object> getWorkerState();
}
