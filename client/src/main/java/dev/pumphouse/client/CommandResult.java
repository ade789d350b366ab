package dev.pumphouse.client;

import dev.pumphouse.proto.CommandOutput;

/** A command's result: its exit code, and the first 31 MiB of each of its streams. */
public final class CommandResult {
  private final CommandOutput output;

  CommandResult(CommandOutput output) {
    this.output = output;
  }

  /** For a command that a signal ended, 128 plus the signal's number. */
  public int exitCode() {
    return output.getExitCode();
  }

  /** The standard output, decoded as UTF-8. */
  public String stdout() {
    return output.getStdout().toStringUtf8();
  }

  public String stderr() {
    return output.getStderr().toStringUtf8();
  }

  public byte[] stdoutBytes() {
    return output.getStdout().toByteArray();
  }

  public byte[] stderrBytes() {
    return output.getStderr().toByteArray();
  }

  /** The total number of bytes that the command wrote to standard output. */
  public long stdoutSize() {
    return output.getStdoutBytes();
  }

  public long stderrSize() {
    return output.getStderrBytes();
  }

  /** Whether the command wrote more than was kept. */
  public boolean isTruncated() {
    return stdoutSize() > output.getStdout().size() || stderrSize() > output.getStderr().size();
  }

  @Override
  public String toString() {
    return "exit code " + exitCode() + ", " + stdoutSize() + " bytes of output";
  }
}
