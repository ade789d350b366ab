package dev.pumphouse.client.core.acks;

import java.util.LinkedHashSet;
import java.util.Set;

/** The unacknowledged outcomes of one reader, such as a batch or a thread. */
public final class AckScope {
  final Set<Long> taskNumbers = new LinkedHashSet<>();
  private final boolean explicit;

  public AckScope(boolean explicit) {
    this.explicit = explicit;
  }

  /** Whether only {@code acknowledge()} empties the scope, which then counts as pending tasks. */
  public boolean isExplicit() {
    return explicit;
  }
}
