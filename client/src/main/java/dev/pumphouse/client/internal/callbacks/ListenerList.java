package dev.pumphouse.client.internal.callbacks;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.pumphouse.client.Subscription;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The application's listeners of one kind of event. Thread-safe. */
public final class ListenerList<L> {
  private static final Logger LOG = LoggerFactory.getLogger(ListenerList.class);

  private final List<L> listeners = new CopyOnWriteArrayList<>();

  public Subscription add(L listener) {
    AtomicReference<@Nullable L> reference = new AtomicReference<>(listener);
    listeners.add(listener);
    return () -> listeners.remove(reference.getAndSet(null));
  }

  boolean isEmpty() {
    return listeners.isEmpty();
  }

  /** Returns whether no listener threw. */
  @CanIgnoreReturnValue
  boolean notifyEach(Consumer<L> notification) {
    boolean succeeded = true;
    for (L listener : listeners) {
      succeeded &= callListener(() -> notification.accept(listener));
    }
    return succeeded;
  }

  /** Returns false if the listener threw, which must not stop the pump or other listeners. */
  @CanIgnoreReturnValue
  static boolean callListener(Runnable call) {
    try {
      call.run();
      return true;
    } catch (RuntimeException e) {
      LOG.warn("A listener threw", e);
      return false;
    }
  }
}
