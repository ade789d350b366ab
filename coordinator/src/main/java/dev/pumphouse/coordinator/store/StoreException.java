package dev.pumphouse.coordinator.store;

import org.jspecify.annotations.Nullable;

/** The store cannot be opened, read or written. The message is one user-facing line. */
public class StoreException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public StoreException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /** The store is damaged or too new, so a retry cannot succeed. */
  public static final class Unusable extends StoreException {
    private static final long serialVersionUID = 1L;

    public Unusable(String message, @Nullable Throwable cause) {
      super(message, cause);
    }
  }
}
