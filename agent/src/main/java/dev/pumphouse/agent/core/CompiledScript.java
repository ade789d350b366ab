package dev.pumphouse.agent.core;

import dev.pumphouse.proto.StartFailure;
import org.jspecify.annotations.Nullable;

/**
 * The result of a compilation.
 *
 * @param classFiles empty if there is an {@code errorMessage}
 * @param startFailure whether another agent might compile the script
 */
@SuppressWarnings("ArrayRecordComponent") // Results are never compared.
public record CompiledScript(
    byte[] classFiles, @Nullable String errorMessage, StartFailure startFailure) {
  public static CompiledScript of(byte[] classFiles) {
    return new CompiledScript(classFiles, null, StartFailure.START_FAILURE_NONE);
  }

  public static CompiledScript ofError(String errorMessage, StartFailure startFailure) {
    return new CompiledScript(new byte[0], errorMessage, startFailure);
  }
}
