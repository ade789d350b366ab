package dev.pumphouse.cli.support;

import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;

/**
 * Installs handlers for SIGTERM and SIGINT. With a shutdown hook instead, a clean stop would still
 * exit with 143, and a second signal would have no effect.
 */
public final class Signals {
  private Signals() {}

  /** Makes either signal run {@code action} on a new thread. Replaces any earlier action. */
  public static void onTermination(Runnable action) {
    // By reflection, because javac warns of sun.misc.Signal in a way that nothing can silence.
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      Object handler =
          MethodHandleProxies.asInterfaceInstance(
              handlerType,
              MethodHandles.dropArguments(
                  MethodHandles.publicLookup()
                      .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                      .bindTo(action),
                  0,
                  signal));
      for (String name : List.of("TERM", "INT")) {
        signal
            .getMethod("handle", signal, handlerType)
            .invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("the Java runtime lacks the module jdk.unsupported", e);
    }
  }
}
