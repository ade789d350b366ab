package dev.pumphouse.worker.function;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.task.Action;
import dev.pumphouse.task.Task;
import dev.pumphouse.task.TaskContext;
import dev.pumphouse.task.TaskFunction;
import dev.pumphouse.worker.PositionalNames;
import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.function.FunctionEncoder.FunctionKind;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** A function as {@link FunctionEncoder} encoded it, or a compiled script, ready to run. */
public final class TaskInvoker {
  private final byte[] function;
  private final ValueTypes types;

  // Set on first use, so that a missing class fails a task and not the worker's loop.
  private @Nullable FunctionHeader header;
  private @Nullable FunctionKind linkedKind;
  private @Nullable Method method;
  private @Nullable BoundValues boundValues;
  private @Nullable ProxyTarget proxyTarget;

  /** An empty {@code function} denotes the function of a script. */
  public TaskInvoker(byte[] function, ValueTypes types) {
    this.function = function;
    this.types = types;
  }

  /** Throws whatever the application's code throws. */
  public @Nullable Object run(TaskContext runtime, byte[] argument) throws Throwable {
    if (header == null) {
      header = decodeHeader();
    }
    if (!header.defaults().isEmpty()) {
      JvmDefaults.applyChanges(header.defaults());
    }
    FunctionKind functionKind = linkedKind == null ? linkFunction(header) : linkedKind;
    if (functionKind == FunctionKind.SCRIPT) {
      return ScriptClasses.loadScript(argument, types.loader).run(runtime);
    }
    @Nullable Object[] arguments =
        ValueCodec.decodeAll("the task's argument", ByteBuffer.wrap(argument), types);
    if (proxyTarget != null) {
      return proxyTarget.callMethod(runtime, arguments, types);
    }
    @Nullable Object[] capturedValues =
        boundValues == null ? arguments : boundValues.getValuesForTask();
    Object input = boundValues == null ? null : arguments[0];
    return method == null
        ? callObject(functionKind, requireNonNull(capturedValues[0]), runtime, input)
        : callMethod(method, functionKind, capturedValues, runtime, input);
  }

  /** Whether {@code thrown} is part of the contract of a proxy's method, and so is non-fatal. */
  public boolean isDeclaredFailure(Throwable thrown) {
    return proxyTarget != null && proxyTarget.isDeclaredFailure(thrown);
  }

  /**
   * Loads and verifies the function's class ahead of its first task, but does not initialise it.
   */
  public void preload() {
    try {
      var unused = findMethod(decodeHeader());
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      // A task that needs the class gets the same error, and reports it.
    }
  }

  private FunctionHeader decodeHeader() {
    return function.length == 0
        ? FunctionHeader.withoutMethod(FunctionKind.SCRIPT.name())
        : FunctionHeader.decode(function, types.loader);
  }

  private FunctionKind linkFunction(FunctionHeader fields) throws ReflectiveOperationException {
    method = findMethod(fields);
    if (method != null) {
      // Deserialising the lambda would initialise the class that contains it.
      if (!fields.capturingClass().isEmpty()) {
        Class.forName(fields.capturingClass(), true, types.loader);
      }
      Class.forName(fields.owner(), true, types.loader);
    }
    byte[] encodedValues = fields.boundValues();
    if (fields.kind().equals(FunctionKind.PROXY.name())) {
      proxyTarget = new ProxyTarget(requireNonNull(method), requireNonNull(encodedValues));
    } else if (encodedValues != null) {
      boundValues = new BoundValues(encodedValues, types);
    }
    for (FunctionKind candidate : FunctionKind.values()) {
      if (candidate.name().equals(fields.kind())) {
        linkedKind = candidate;
      }
    }
    return requireNonNull(linkedKind);
  }

  /** Null if the function is an object or a script, and not a lambda. */
  private @Nullable Method findMethod(FunctionHeader fields) throws ReflectiveOperationException {
    if (fields.owner().isEmpty()) {
      return null;
    }
    Class<?> owner = Class.forName(fields.owner(), false, types.loader);
    // Uploaded code is from the function's own build, so the worker skips reading the class file
    // again.
    if (PositionalNames.isChecksumRequired()
        && PositionalNames.isPositionalMethod(fields.method())) {
      PositionalNames.verifyChecksum(owner, fields.ownerChecksum());
    }
    return findMethod(owner, fields.method(), fields.descriptor());
  }

  private static Method findMethod(Class<?> owner, String name, String descriptor)
      throws NoSuchMethodException {
    for (Method method : owner.getDeclaredMethods()) {
      if (method.getName().equals(name) && getDescriptor(method).equals(descriptor)) {
        // This fails for a public method of the JDK, which is callable anyway.
        var unused = method.trySetAccessible();
        return method;
      }
    }
    throw new NoSuchMethodException(owner.getName() + "." + name + descriptor);
  }

  static String getDescriptor(Method method) {
    StringBuilder descriptor = new StringBuilder("(");
    for (Class<?> parameter : method.getParameterTypes()) {
      descriptor.append(parameter.descriptorString());
    }
    return descriptor.append(')').append(method.getReturnType().descriptorString()).toString();
  }

  private static @Nullable Object callMethod(
      Method method,
      FunctionKind functionKind,
      @Nullable Object[] capturedValues,
      TaskContext runtime,
      @Nullable Object input)
      throws Throwable {
    int parameterCount =
        functionKind == FunctionKind.FUNCTION
            ? 2
            : functionKind == FunctionKind.TASK || functionKind == FunctionKind.ACTION ? 1 : 0;
    @Nullable Object[] arguments =
        Arrays.copyOf(capturedValues, capturedValues.length + parameterCount);
    if (parameterCount > 0) {
      arguments[capturedValues.length] = runtime;
    }
    if (parameterCount > 1) {
      arguments[capturedValues.length + 1] = input;
    }
    try {
      Object result =
          Modifier.isStatic(method.getModifiers())
              ? method.invoke(null, arguments)
              : method.invoke(arguments[0], Arrays.copyOfRange(arguments, 1, arguments.length));
      return functionKind == FunctionKind.ACTION || functionKind == FunctionKind.RUNNABLE
          ? null
          : result;
    } catch (InvocationTargetException e) {
      throw requireNonNull(e.getCause());
    } catch (IllegalArgumentException wrongInputType) {
      // Translate to the exception that the lambda's own unboxing or cast would have thrown.
      throw input == null
          ? new NullPointerException("the input is null, and " + method + " takes a primitive")
          : new ClassCastException(method + " cannot take a " + input.getClass().getName());
    }
  }

  // The batch's inputs had the function's type in the client, which says whether null is one.
  @SuppressWarnings({"unchecked", "NullAway"})
  private static @Nullable Object callObject(
      FunctionKind functionKind, Object code, TaskContext runtime, @Nullable Object input)
      throws Exception {
    return switch (functionKind) {
      case TASK, SCRIPT, PROXY -> ((Task<?>) code).run(runtime);
      case FUNCTION -> ((TaskFunction<Object, ?>) code).apply(runtime, input);
      case CALLABLE -> ((Callable<?>) code).call();
      case ACTION -> {
        ((Action) code).run(runtime);
        yield null;
      }
      case RUNNABLE -> {
        ((Runnable) code).run();
        yield null;
      }
    };
  }
}
