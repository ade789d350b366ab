package dev.pumphouse.common.protocol;

import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Passes messages to a sink in order. The last message can stay open, as a builder, so that further
 * tasks or outcomes share that message. Not thread-safe.
 */
public final class MessageCoalescer<M> {
  private final Consumer<M> sink;
  private @Nullable Supplier<M> openBuilder;

  public MessageCoalescer(Consumer<M> sink) {
    this.sink = sink;
  }

  public void append(M message) {
    closeBuilder();
    sink.accept(message);
  }

  /** Appends a message that is built when another follows, or at {@link #closeBuilder}. */
  public void appendBuilder(Supplier<M> builder) {
    closeBuilder();
    openBuilder = builder;
  }

  /** Returns the builder of the last message, if that message can still grow. */
  public @Nullable Supplier<M> getOpenBuilder() {
    return openBuilder;
  }

  public void closeBuilder() {
    if (openBuilder != null) {
      sink.accept(openBuilder.get());
      openBuilder = null;
    }
  }
}
