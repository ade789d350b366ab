package dev.pumphouse.client.internal.callbacks;

import dev.pumphouse.client.Handler;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The parameters of a handler, and which arguments match them. */
public record Signature(List<Class<?>> types) {
  /** Each type widens to the later ones, as in a Java call. */
  private static final List<Class<?>> WIDENING =
      List.of(Byte.class, Short.class, Integer.class, Long.class, Float.class, Double.class);

  /** Returns the arguments if they are of these types. */
  public static @Nullable Object[] checkArguments(@Nullable Object[] arguments, Class<?>... types) {
    Signature signature = new Signature(List.of(types));
    if (!signature.acceptsArguments(arguments, /* widening= */ false)) {
      throw createMismatchError(List.of(signature), arguments);
    }
    return arguments;
  }

  static IllegalArgumentException createMismatchError(
      List<Signature> signatures, @Nullable Object[] arguments) {
    String expected =
        signatures.stream().map(Signature::toString).distinct().collect(Collectors.joining(" or "));
    String actual =
        formatList(
            Arrays.stream(arguments)
                .map(argument -> argument == null ? "null" : argument.getClass().getSimpleName()));
    return new IllegalArgumentException(
        "wrong arguments: the handler takes " + expected + ", but was called with " + actual);
  }

  boolean acceptsArguments(@Nullable Object[] arguments, boolean widening) {
    boolean matches = types.size() == arguments.length;
    for (int i = 0; matches && i < arguments.length; i++) {
      Object argument = arguments[i];
      Class<?> type = types.get(i);
      matches =
          argument == null
              ? !type.isPrimitive()
              : isConvertible(argument.getClass(), type, widening);
    }
    return matches;
  }

  /**
   * Whether {@code other}, which has as many parameters, accepts every argument list that this
   * does.
   */
  boolean isAtLeastAsSpecificAs(Signature other) {
    return IntStream.range(0, types.size())
        .allMatch(
            i ->
                isConvertible(toBoxedType(types.get(i)), other.types.get(i), /* widening= */ true));
  }

  /** Repeats the element type of the last parameter, an array, up to {@code count} parameters. */
  Signature expandVarargs(int count) {
    List<Class<?>> expanded = new ArrayList<>(types);
    Class<?> element = expanded.remove(expanded.size() - 1).getComponentType();
    while (expanded.size() < count) {
      expanded.add(element);
    }
    return new Signature(expanded);
  }

  private static boolean isConvertible(Class<?> from, Class<?> to, boolean widening) {
    return toBoxedType(to).isAssignableFrom(from)
        || (widening
            && to.isPrimitive()
            && WIDENING.contains(from)
            && WIDENING.indexOf(from) < WIDENING.indexOf(toBoxedType(to)));
  }

  private static Class<?> toBoxedType(Class<?> type) {
    return type.isPrimitive() ? MethodType.methodType(type).wrap().returnType() : type;
  }

  private static String formatList(Stream<String> names) {
    return names.collect(Collectors.joining(", ", "(", ")"));
  }

  @Override
  public String toString() {
    return formatList(types.stream().map(Class::getSimpleName));
  }

  /** Returns a handler that takes no argument. */
  public static Handler toHandler(Callable<?> callable) {
    return arguments -> {
      checkArguments(arguments);
      return callable.call();
    };
  }

  /** Returns a handler that takes one argument, of {@code type}. */
  @SuppressWarnings({"unchecked", "NullAway"}) // The type is checked; null is up to the handler.
  public static <A> Handler toHandler(Class<A> type, Handler.Of<A> handler) {
    return arguments -> handler.handle((A) checkArguments(arguments, type)[0]);
  }
}
