package dev.pumphouse.worker.function;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.task.TaskContext;
import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueTypes;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** One method of a proxy, in a worker. The methods share an instance in the worker's state. */
public final class ProxyTarget {
  /** Tells a failure of the factory from an exception of the method that was called. */
  public static final class FactoryException extends Exception {
    private static final long serialVersionUID = 1L;

    FactoryException(String reason, @Nullable Throwable cause) {
      super("the proxy's factory " + reason, cause);
    }
  }

  private final Method method;
  private final String stateKey;
  private final FunctionEncoder.Encoded factory;

  /** The last exception that was part of the method's contract. */
  private @Nullable Throwable declaredFailure;

  ProxyTarget(Method method, byte[] boundValues) {
    @Nullable Object[] fields =
        ValueCodec.decodeAll(
            "the proxy", ByteBuffer.wrap(boundValues), ClassLoader.getSystemClassLoader());
    this.method = method;
    this.stateKey = (String) requireNonNull(fields[0]);
    this.factory =
        new FunctionEncoder.Encoded(
            (byte[]) requireNonNull(fields[1]), (byte[]) requireNonNull(fields[2]), "");
  }

  static byte[] encodeBoundValues(String stateKey, FunctionEncoder.Encoded factory) {
    return ValueCodec.encodeAll(
        "the proxy's factory", new Object[] {stateKey, factory.function(), factory.argument()});
  }

  /** Whether {@code method} returns a future, whose value is then the task's result. */
  public static boolean isAsynchronous(Method method) {
    Class<?> type = method.getReturnType();
    return type == CompletableFuture.class || type == CompletionStage.class || type == Future.class;
  }

  public static boolean declaresException(Method method, Throwable thrown) {
    for (Class<?> type : method.getExceptionTypes()) {
      if (type.isInstance(thrown)) {
        return true;
      }
    }
    return false;
  }

  @Nullable Object callMethod(TaskContext runtime, @Nullable Object[] arguments, ValueTypes types)
      throws Throwable {
    Object instance = runtime.workerState().get(stateKey);
    if (instance == null) {
      instance = createInstance(runtime, types);
      runtime.workerState().put(stateKey, instance);
    }
    try {
      Object result = method.invoke(instance, arguments);
      return isAsynchronous(method) ? awaitFuture(result) : result;
    } catch (InvocationTargetException e) {
      Throwable thrown = requireNonNull(e.getCause());
      declaredFailure = declaresException(method, thrown) ? thrown : null;
      throw thrown;
    }
  }

  private Object createInstance(TaskContext runtime, ValueTypes types) throws Throwable {
    Object instance;
    try {
      instance = new TaskInvoker(factory.function(), types).run(runtime, factory.argument());
    } catch (Exception e) {
      throw new FactoryException("threw " + e, e);
    }
    if (instance == null) {
      throw new FactoryException("returned null", null);
    }
    return instance;
  }

  private @Nullable Object awaitFuture(@Nullable Object result) throws Throwable {
    if (result == null) {
      throw new NullPointerException(method + " returned null, and not a future");
    }
    try {
      return result instanceof CompletionStage<?> stage
          ? stage.toCompletableFuture().get()
          : ((Future<?>) result).get();
    } catch (ExecutionException e) {
      declaredFailure = e.getCause() == null ? e : e.getCause();
      throw declaredFailure;
    }
  }

  /** Whether the method declares {@code thrown}, or returned it in a future. */
  @SuppressWarnings("ReferenceEquality")
  boolean isDeclaredFailure(Throwable thrown) {
    return thrown == declaredFailure && thrown instanceof Exception;
  }
}
