package dev.pumphouse.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Runs the pumphouse command for a test class, embedded or on a cluster that its tests share. */
public final class CliExtension implements BeforeAllCallback, AfterAllCallback {
  public enum Target {
    EMBEDDED,
    CLUSTER
  }

  static final int SLOT_COUNT = 6;

  private Path directory;
  private RealCluster cluster;

  @Override
  public void beforeAll(ExtensionContext context) throws IOException {
    directory = Files.createTempDirectory("pumphouse-cli").toRealPath();
    cluster = new RealCluster(directory);
    cluster.startAgent("one", SLOT_COUNT, "--label", "disk=ssd");
  }

  @Override
  public void afterAll(ExtensionContext context) throws IOException {
    cluster.close();
    FileOperations.deleteTree(directory);
  }

  RealCluster getCluster() {
    return cluster;
  }

  public ProcessBuilder createCommand(Target target, Object... arguments) {
    ProcessBuilder builder =
        target == Target.CLUSTER
            ? cluster.createCliCommand(arguments)
            : Program.createCliCommand(arguments);
    builder.environment().put("XDG_STATE_HOME", getStateDirectory().toString());
    return builder;
  }

  public Path getStateDirectory() {
    return directory.resolve("state");
  }

  public Program run(Target target, Object... arguments) {
    return run(createCommand(target, arguments));
  }

  public Program run(ProcessBuilder builder) {
    return Program.run(directory, builder);
  }

  public Program start(Target target, Object... arguments) {
    return Program.start(directory, createCommand(target, arguments));
  }

  /** Runs the command with {@code input} as its stdin. */
  public Program runWithStdin(String input, Target target, Object... arguments) throws IOException {
    return run(createCommand(target, arguments).redirectInput(createInputFile(input).toFile()));
  }

  public Path createInputFile(String text) throws IOException {
    return Files.writeString(Files.createTempFile(directory, "input", ".txt"), text);
  }

  /** Asserts that the only output is one line on stderr, which contains {@code expectedMessage}. */
  public static void assertRejected(Program program, int expectedExitCode, String expectedMessage) {
    assertThat(program.readStderr())
        .startsWith("pumphouse: ")
        .contains(expectedMessage)
        .hasLineCount(1);
    assertThat(program.readStdout()).isEmpty();
    assertThat(program.awaitExitCode()).isEqualTo(expectedExitCode);
  }
}
