package dev.pumphouse.client.internal.callbacks;

import dev.pumphouse.client.Handler;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A handler that calls the overload of an object's method that best matches each call. */
public final class MethodHandler implements Handler {
  private record Overload(Method method, Signature signature) {}

  private final Object target;

  /** A subclass's methods come first, so that they take precedence over those that they hide. */
  private final List<Overload> overloads;

  /** {@code target} may be a class, for a static method. */
  public MethodHandler(Object target, String name) {
    boolean staticOnly = target instanceof Class;
    Class<?> type = target instanceof Class<?> targetClass ? targetClass : target.getClass();
    this.target = target;
    this.overloads =
        streamTypeHierarchy(type)
            .flatMap(owner -> Arrays.stream(owner.getDeclaredMethods()))
            .filter(method -> method.getName().equals(name) && !method.isBridge())
            .filter(method -> !staticOnly || Modifier.isStatic(method.getModifiers()))
            .filter(Method::trySetAccessible)
            .map(method -> new Overload(method, new Signature(List.of(method.getParameterTypes()))))
            .toList();
    if (overloads.isEmpty()) {
      throw new IllegalArgumentException(
          "%s has no %s \"%s\" that can be called"
              .formatted(type.getName(), staticOnly ? "static method" : "method", name));
    }
  }

  private static Stream<Class<?>> streamTypeHierarchy(Class<?> type) {
    Stream<Class<?>> parents =
        Stream.concat(
            Stream.<Class<?>>ofNullable(type.getSuperclass()), Arrays.stream(type.getInterfaces()));
    return Stream.concat(Stream.of(type), parents.flatMap(MethodHandler::streamTypeHierarchy));
  }

  @Override
  public @Nullable Object handle(@Nullable Object[] arguments) throws Exception {
    Overload best = findMostSpecificOverload(arguments);
    if (best != null) {
      return invoke(best.method(), arguments);
    }
    for (Overload overload : overloads) {
      if (overload.method().isVarArgs()
          && overload
              .signature()
              .expandVarargs(arguments.length)
              .acceptsArguments(arguments, /* widening= */ true)) {
        return invoke(overload.method(), packVarargs(overload.method(), arguments));
      }
    }
    throw Signature.createMismatchError(
        overloads.stream().map(Overload::signature).toList(), arguments);
  }

  private @Nullable Overload findMostSpecificOverload(@Nullable Object[] arguments) {
    Overload best = null;
    for (Overload overload : overloads) {
      Signature signature = overload.signature();
      if (signature.acceptsArguments(arguments, /* widening= */ true)
          && (best == null || !best.signature().isAtLeastAsSpecificAs(signature))) {
        best = overload;
      }
    }
    return best;
  }

  private @Nullable Object invoke(Method method, @Nullable Object[] arguments) throws Exception {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof Exception thrown ? thrown : e;
    }
  }

  private static @Nullable Object[] packVarargs(Method variadic, @Nullable Object[] arguments) {
    int fixedCount = variadic.getParameterCount() - 1;
    Class<?> element = variadic.getParameterTypes()[fixedCount].getComponentType();
    Object varargs = Array.newInstance(element, arguments.length - fixedCount);
    for (int i = fixedCount; i < arguments.length; i++) {
      Array.set(varargs, i - fixedCount, arguments[i]);
    }
    @Nullable Object[] packed = Arrays.copyOf(arguments, fixedCount + 1);
    packed[fixedCount] = varargs;
    return packed;
  }
}
