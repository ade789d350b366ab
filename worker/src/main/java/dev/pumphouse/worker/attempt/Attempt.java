package dev.pumphouse.worker.attempt;

import dev.pumphouse.task.CallFailedException;
import dev.pumphouse.task.LogLevel;
import dev.pumphouse.task.TaskContext;
import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueException;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.context.AttemptScope;
import dev.pumphouse.worker.function.TaskInvoker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodType;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One attempt of a task: the task's context while it runs, and its result. */
public final class Attempt implements TaskContext {
  public enum ResultKind {
    COMPLETED,
    CANCELLED,
    THREW,
    OUT_OF_MEMORY,
    /** A value could not be encoded or decoded. */
    BAD_VALUE
  }

  /** How an attempt ended. {@code value} holds the result or the exception, if there is one. */
  @SuppressWarnings("ArrayRecordComponent")
  public record Result(ResultKind kind, byte[] value, @Nullable FailureInfo failure) {}

  private static final byte[] NO_VALUE = {};
  private static final int MAX_EXCEPTION_BYTES = 1 << 20;
  private static final int MAX_PROGRESS_CHARS = 1024;

  public final long attemptId;
  private final AttemptHost host;
  private final long session;
  private final long task;
  private final int attemptNumber;
  private final TaskInvoker invoker;
  private final byte[] argument;
  private final byte[] submitContext;
  private final ValueTypes types;

  private volatile boolean cancelRequested;
  private volatile boolean cancelObserved;
  private volatile boolean ended;
  private volatile boolean hasUsedScratch;
  private @Nullable Throwable thrown;

  /** For each blackboard key, the bytes that were last read and their decoded value. */
  private @Nullable Map<String, @Nullable Object[]> decodedValues;

  public Attempt(
      AttemptHost host,
      long attemptId,
      long session,
      long task,
      int attemptNumber,
      TaskInvoker invoker,
      byte[] argument,
      byte[] submitContext,
      ValueTypes types) {
    this.host = host;
    this.attemptId = attemptId;
    this.session = session;
    this.task = task;
    this.attemptNumber = attemptNumber;
    this.invoker = invoker;
    this.argument = argument;
    this.submitContext = submitContext;
    this.types = types;
  }

  /** Runs the task on this thread. Whatever the task throws becomes part of the result. */
  public Result run() {
    try (AttemptScope unused = openScope()) {
      if (cancelRequested) {
        return new Result(ResultKind.CANCELLED, NO_VALUE, null);
      }
      byte[] value = ValueCodec.encode("the result", invoker.run(this, argument), types);
      return new Result(cancelObserved ? ResultKind.CANCELLED : ResultKind.COMPLETED, value, null);
    } catch (Throwable failure) {
      thrown = failure;
      return toFailureResult(failure);
    } finally {
      ended = true;
    }
  }

  /** Gives this thread the context of the task's submit. Returns null if there is none. */
  public @Nullable AttemptScope openScope() {
    return submitContext.length == 0 ? null : AttemptScope.open(submitContext);
  }

  private Result toFailureResult(Throwable failure) {
    MemoryReserve.release();
    FailureInfo failureInfo = FailureInfo.of(failure);
    if (cancelObserved) {
      return new Result(ResultKind.CANCELLED, NO_VALUE, failureInfo);
    }
    if (failure instanceof OutOfMemoryError) {
      return new Result(ResultKind.OUT_OF_MEMORY, NO_VALUE, failureInfo);
    }
    if (failure instanceof ValueException) {
      return new Result(
          ResultKind.BAD_VALUE,
          NO_VALUE,
          new FailureInfo("", failureInfo.message(), failureInfo.stack()));
    }
    try {
      byte[] exception = ValueCodec.encode("the exception", failure, types);
      return new Result(
          ResultKind.THREW,
          exception.length <= MAX_EXCEPTION_BYTES ? exception : NO_VALUE,
          failureInfo);
    } catch (ValueException e) {
      return new Result(
          ResultKind.THREW, NO_VALUE, failureInfo); // The failure still has the exception as text.
    }
  }

  public void cancel() {
    cancelRequested = true;
  }

  public boolean isCancelRequested() {
    return cancelRequested;
  }

  public boolean hasUsedScratch() {
    return hasUsedScratch;
  }

  /**
   * Whether the task threw one of these classes, a subclass of one, or an exception that a proxy's
   * method declares.
   */
  public boolean threwHarmlessException(Set<String> classNames) {
    for (Class<?> type = thrown == null ? null : thrown.getClass();
        type != null;
        type = type.getSuperclass()) {
      if (classNames.contains(type.getName())) {
        return true;
      }
    }
    return thrown != null && invoker.isDeclaredFailure(thrown);
  }

  public static CallFailedException createCallException(String handler, FailureInfo failureInfo) {
    return new CallFailedException(
        "the call to handler \"" + handler + "\" failed: " + failureInfo.toSummary(),
        failureInfo.type(),
        failureInfo.stack());
  }

  @Override
  public String taskId() {
    return session + "-" + Long.toUnsignedString(task);
  }

  @Override
  public int attempt() {
    return attemptNumber;
  }

  @Override
  public boolean isCancelled() {
    if (cancelRequested) {
      cancelObserved = true;
    }
    return cancelObserved;
  }

  @Override
  public void progress(int percent, String message) {
    if (!ended) {
      String text = FailureInfo.truncateText(String.valueOf(message), MAX_PROGRESS_CHARS);
      host.reportProgress(attemptId, Math.max(0, Math.min(100, percent)), text);
    }
  }

  @Override
  public void log(LogLevel level, String message) {
    if (!ended) {
      host.writeLog(
          level, FailureInfo.truncateText(String.valueOf(message), FailureInfo.MAX_STACK_CHARS));
    }
  }

  @Override
  public @Nullable Object call(String name, @Nullable Object... arguments) {
    if (ended) {
      throw createCallException(name, FailureInfo.of("the calling task has ended"));
    }
    if (!ValueCodec.isUtf8Encodable(String.valueOf(name))) {
      throw createCallException(
          name, FailureInfo.of("the handler's name has an unpaired surrogate"));
    }
    try {
      // call("echo", null) passes no array, and means one null.
      @Nullable Object[] actualArguments = arguments == null ? new Object[1] : arguments;
      byte[] reply =
          host.callHandler(
              attemptId,
              String.valueOf(name),
              ValueCodec.encodeAll("its argument list", actualArguments, types));
      return ValueCodec.decode("its reply", ByteBuffer.wrap(reply), types);
    } catch (ValueException e) {
      throw createCallException(name, FailureInfo.of(String.valueOf(e.getMessage())));
    }
  }

  @Override
  public <T> @Nullable T call(Class<T> type, String name, @Nullable Object... arguments) {
    return castValue(type, call(name, arguments), "the reply of handler", name);
  }

  @Override
  public @Nullable Object getValue(String key) {
    // A key with an unpaired surrogate cannot be published, and its UTF-8 is another key's.
    byte[] bytes = ValueCodec.isUtf8Encodable(key) ? host.getEncodedValue(key) : null;
    return bytes == null ? null : decodeCachedValue(key, bytes);
  }

  private synchronized @Nullable Object decodeCachedValue(String key, byte[] bytes) {
    if (decodedValues == null) {
      decodedValues = new HashMap<>();
    }
    @Nullable Object[] cached = decodedValues.get(key);
    if (cached == null || cached[0] != bytes) {
      cached =
          new @Nullable Object[] {
            bytes, ValueCodec.decode("the blackboard's value", ByteBuffer.wrap(bytes), types)
          };
      decodedValues.put(key, cached);
    }
    return cached[1];
  }

  @Override
  public <T> @Nullable T getValue(Class<T> type, String key) {
    return castValue(type, getValue(key), "the blackboard's value", key);
  }

  @SuppressWarnings("unchecked") // For int.class, T is Integer.
  private static <T> @Nullable T castValue(
      Class<T> type, @Nullable Object value, String description, String name) {
    Class<?> boxed = type.isPrimitive() ? MethodType.methodType(type).wrap().returnType() : type;
    if (value != null && !boxed.isInstance(value)) {
      throw new ClassCastException(
          description
              + " \""
              + name
              + "\" is a "
              + value.getClass().getName()
              + ", not a "
              + type.getName());
    }
    return (T) value;
  }

  @Override
  public Path scratch() {
    hasUsedScratch = true;
    try {
      return Files.createDirectories(host.getScratchDirectory(attemptId));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Map<String, Object> workerState() {
    return host.getWorkerState();
  }
}
