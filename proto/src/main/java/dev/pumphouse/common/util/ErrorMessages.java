package dev.pumphouse.common.util;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletionException;

/** Formats exceptions for users. */
public final class ErrorMessages {
  private ErrorMessages() {}

  /** The message of {@code error} or, if {@code error} is only a wrapper, of its cause. */
  public static String describeError(Throwable error) {
    boolean isWrapper =
        error instanceof CompletionException || error instanceof UncheckedIOException;
    Throwable cause = isWrapper ? requireNonNullElse(error.getCause(), error) : error;
    return cause instanceof IOException ioError
        ? FileOperations.describeError(ioError)
        : requireNonNullElse(cause.getMessage(), cause.toString());
  }
}
