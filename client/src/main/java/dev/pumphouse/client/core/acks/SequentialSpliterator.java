package dev.pumphouse.client.core.acks;

import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Never splits, since a split would read, and so acknowledge, outcomes before their use. */
public final class SequentialSpliterator<E> extends Spliterators.AbstractSpliterator<E> {
  private final Spliterator<E> delegate;

  public SequentialSpliterator(Spliterator<E> delegate) {
    super(delegate.estimateSize(), delegate.characteristics());
    this.delegate = delegate;
  }

  @Override
  public boolean tryAdvance(Consumer<? super E> action) {
    return delegate.tryAdvance(action);
  }

  @Override
  public @Nullable Spliterator<E> trySplit() {
    return null;
  }
}
