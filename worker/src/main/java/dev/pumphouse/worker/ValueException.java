package dev.pumphouse.worker;

import org.jspecify.annotations.Nullable;

/** A value cannot be encoded or decoded. The message gives the reason. */
public class ValueException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  public ValueException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  static ValueException ofDecodingFailure(String description, Throwable cause) {
    String reason = cause instanceof ValueException ? cause.getMessage() : cause.toString();
    return new ValueException(description + " cannot be deserialised: " + reason, cause);
  }

  /** The value could be encoded, but exceeds the size limit. */
  public static final class TooLarge extends ValueException {
    private static final long serialVersionUID = 1L;

    public TooLarge(String description, long bytes) {
      super(
          description
              + " takes "
              + bytes
              + " bytes, and the limit is "
              + ValueCodec.MAX_BYTES
              + " (64 MiB)",
          null);
    }
  }
}
