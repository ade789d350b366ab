package dev.pumphouse.coordinator.core.model;

/** The rejection of a request. The message is shown to the user who made the request. */
public final class RequestRejectedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public enum Kind {
    INVALID,
    NOT_FOUND,
    CONFLICT,
    /** Another client holds the session that this one waits for. */
    SESSION_HELD,
    /** The request may have been applied earlier, so it is not applied now. */
    ABORTED,
    /** The peer may reconnect. */
    TRY_AGAIN
  }

  private final Kind kind;

  public RequestRejectedException(Kind kind, String message) {
    super(message, null, false, false);
    this.kind = kind;
  }

  public Kind getKind() {
    return kind;
  }

  public static RequestRejectedException invalid(String message) {
    return new RequestRejectedException(Kind.INVALID, message);
  }

  public static RequestRejectedException notFound(String message) {
    return new RequestRejectedException(Kind.NOT_FOUND, message);
  }

  public static RequestRejectedException conflict(String message) {
    return new RequestRejectedException(Kind.CONFLICT, message);
  }

  public static RequestRejectedException tryAgain(String message) {
    return new RequestRejectedException(Kind.TRY_AGAIN, message);
  }

  public static RequestRejectedException superseded() {
    return tryAgain("a newer stream from the same peer superseded this stream");
  }
}
