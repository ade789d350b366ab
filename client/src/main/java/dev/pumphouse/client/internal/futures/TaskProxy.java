package dev.pumphouse.client.internal.futures;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ObjectArrays;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskFailedException;
import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.core.tasks.TaskSettings;
import dev.pumphouse.client.internal.tasks.Submitter;
import dev.pumphouse.client.internal.tasks.TaskController;
import dev.pumphouse.task.Task;
import dev.pumphouse.worker.function.ProxyEncoder;
import dev.pumphouse.worker.function.ProxyTarget;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Turns each call of an interface's method into a task. Thread-safe. */
public record TaskProxy(
    Class<?> type,
    ProxyEncoder encoder,
    TaskSettings settings,
    Submitter submitter,
    FutureCompleter futures,
    TaskController controller)
    implements InvocationHandler {

  public static <T> T createProxy(
      Class<T> type,
      Task<? extends T> factory,
      TaskSettings settings,
      Submitter submitter,
      FutureCompleter futures,
      TaskController controller) {
    if (!type.isInterface()) {
      throw new IllegalArgumentException(
          "a proxy's type must be an interface, and " + type.getName() + " is not one");
    }
    if (!settings.attributes().getIdempotencyKey().isEmpty()) {
      throw new IllegalArgumentException(
          "a proxy takes no idempotencyKey: every call would return the first call's result");
    }
    if (settings.options().getDiscardResult()) {
      throw new IllegalArgumentException(
          "a proxy takes no discardResult(): each call returns its task's result");
    }
    ProxyEncoder encoder =
        new ProxyEncoder(type, requireNonNull(factory), controller.decoder().types());
    TaskProxy handler = new TaskProxy(type, encoder, settings, submitter, futures, controller);
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, @Nullable Object @Nullable [] given)
      throws Throwable {
    @Nullable Object[] arguments = given == null ? new Object[0] : given;
    if (method.getDeclaringClass() == Object.class) {
      return switch (method.getName()) {
        case "equals" -> proxy == arguments[0];
        case "hashCode" -> System.identityHashCode(proxy);
        default -> "Pumphouse proxy of " + type.getName();
      };
    }
    if (proxy instanceof AutoCloseable
        && method.getName().equals("close")
        && arguments.length == 0) {
      return null; // As a task, it would close one worker's instance, which later calls still use.
    }
    EncodedTask encoded = EncodedTask.ofJava(() -> encoder.encodeCall(method, arguments));
    TaskRecord task = submitter.submitTask(encoded, settings, null);
    return ProxyTarget.isAsynchronous(method)
        ? futures.getFuture(task, () -> new CallFuture(controller, task))
        : awaitCall(method, task);
  }

  private @Nullable Object awaitCall(Method method, TaskRecord task) throws Throwable {
    try {
      return controller.awaitResult(task);
    } catch (TaskFailedException failure) {
      Throwable thrown =
          findMethodException(failure)
              .filter(
                  e -> e instanceof RuntimeException || ProxyTarget.declaresException(method, e))
              .orElseThrow(() -> failure);
      // The worker's frames alone would not show who made the call.
      thrown.setStackTrace(
          ObjectArrays.concat(
              thrown.getStackTrace(), failure.getStackTrace(), StackTraceElement.class));
      throw thrown;
    } finally {
      if (!task.isDone()) {
        controller.killTask(task); // The wait was interrupted, and the caller has no handle.
      }
    }
  }

  /** Empty for a crash, a timeout, an {@link Error} or a failure of the factory. */
  private static Optional<Throwable> findMethodException(Throwable failure) {
    return failure instanceof TaskFailedException taskFailure
            && taskFailure.error().kind() == TaskError.Kind.EXCEPTION
            && taskFailure.getCause() instanceof Exception thrown
            && !(thrown instanceof ProxyTarget.FactoryException)
        ? Optional.of(thrown)
        : Optional.empty();
  }

  /** Fails with the method's own exception, as the method's future did. */
  private static final class CallFuture extends TaskFuture<@Nullable Object> {
    CallFuture(TaskController controller, TaskRecord task) {
      super(controller, task);
    }

    @Override
    void completeWithFailure(Throwable failure) {
      completeExceptionally(findMethodException(failure).orElse(failure));
    }
  }
}
