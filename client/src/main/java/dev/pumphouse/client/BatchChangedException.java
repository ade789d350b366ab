package dev.pumphouse.client;

/** A named batch cannot resume: its inputs or its parameters differ from an earlier run's. */
public final class BatchChangedException extends PumphouseException {
  private static final long serialVersionUID = 1L;

  /** {@code difference} describes what has changed, and begins the message. */
  public BatchChangedException(String difference) {
    super(difference + ". Use another name, or forget the batch to start afresh");
  }
}
