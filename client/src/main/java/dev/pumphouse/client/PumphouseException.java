package dev.pumphouse.client;

import org.jspecify.annotations.Nullable;

/** A Pumphouse operation has failed. The message gives the cause and the remedy. */
public class PumphouseException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public PumphouseException(String message) {
    super(message);
  }

  public PumphouseException(@Nullable String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
