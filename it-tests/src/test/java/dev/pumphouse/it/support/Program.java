package dev.pumphouse.it.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** A process that a test has started. Its stdout and stderr go to files, and closing kills it. */
public final class Program implements AutoCloseable {
  public static final Path ROOT = Path.of(System.getProperty("pumphouse.root"));
  public static final Path LAUNCHER = ROOT.resolve("cli/target/dist/bin/pumphouse");
  public static final String JAVA =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();

  /**
   * Tests start many short-lived JVMs on few cores, where the optimising compiler is only overhead.
   */
  public static final String C1_ONLY_OPTION = "-XX:TieredStopAtLevel=1";

  static {
    // Create the CDS archive, as bin/pumphouse does after a build. The archive halves the cost of
    // each command that a test runs.
    if (Files.notExists(ROOT.resolve("cli/target/dist/pumphouse.jsa"))) {
      run(ROOT.resolve("it-tests/target"), createCliCommand("tune")).awaitSuccess();
    }
  }

  private final Process process;
  private final Path stdoutFile;
  private final Path stderrFile;

  private Program(Process process, Path stdoutFile, Path stderrFile) {
    this.process = process;
    this.stdoutFile = stdoutFile;
    this.stderrFile = stderrFile;
  }

  /** Returns a builder for the pumphouse command of the distribution. */
  public static ProcessBuilder createCliCommand(Object... arguments) {
    ProcessBuilder builder = createCommand(Stream.of("sh", LAUNCHER), arguments);
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().put("PUMPHOUSE_JAVA_OPTS", C1_ONLY_OPTION);
    return builder;
  }

  /** Returns a builder that runs the test class {@code mainClass} in a new JVM. */
  public static ProcessBuilder createJavaCommand(Class<?> mainClass, Object... arguments) {
    return createCommand(
        Stream.of(
            JAVA,
            C1_ONLY_OPTION,
            "-XX:+UseSerialGC",
            "-cp",
            ClassPaths.getApplicationClassPath(),
            mainClass.getName()),
        arguments);
  }

  private static ProcessBuilder createCommand(Stream<Object> program, Object... arguments) {
    ProcessBuilder builder =
        new ProcessBuilder(
            new ArrayList<>(
                Stream.concat(program, Arrays.stream(arguments)).map(Object::toString).toList()));
    builder.environment().keySet().removeIf(name -> name.startsWith("PUMPHOUSE_"));
    return builder;
  }

  /** Starts the process, with its output files in {@code outputDirectory}. */
  public static Program start(Path outputDirectory, ProcessBuilder builder) {
    try {
      Path stdoutFile = Files.createTempFile(outputDirectory, "program", ".out");
      Path stderrFile = Files.createTempFile(outputDirectory, "program", ".err");
      return new Program(
          builder.redirectOutput(stdoutFile.toFile()).redirectError(stderrFile.toFile()).start(),
          stdoutFile,
          stderrFile);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs the process with empty stdin, and waits for it to exit. */
  public static Program run(Path outputDirectory, ProcessBuilder builder) {
    try (Program program = start(outputDirectory, builder)) {
      program.process.getOutputStream().close();
      program.awaitExitCode();
      return program;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Process getProcess() {
    return process;
  }

  public long getPid() {
    return process.pid();
  }

  /** Returns the process ids of the process's live children, and of their descendants. */
  public List<Long> listDescendantPids() {
    return process.descendants().map(ProcessHandle::pid).toList();
  }

  /** Waits for the process to exit, and asserts that its exit code is 0. */
  @CanIgnoreReturnValue
  public Program awaitSuccess() {
    int exitCode = awaitExitCode();
    assertThat(exitCode).as(() -> readStdout() + readStderr()).isZero();
    return this;
  }

  /** Waits for the process to exit. */
  public int awaitExitCode() {
    Wait.until(this + " to exit", () -> !process.isAlive());
    return process.exitValue();
  }

  public String readStdout() {
    return readFile(stdoutFile);
  }

  public String readStderr() {
    return readFile(stderrFile);
  }

  /** Waits until stdout or stderr contains {@code text}. */
  @CanIgnoreReturnValue
  public Program awaitOutput(String text) {
    Wait.until(
        "\"" + text + "\" from " + getPid(),
        () -> !process.isAlive() || (readStdout() + readStderr()).contains(text));
    assertThat(readStdout() + readStderr()).contains(text);
    return this;
  }

  /** Sends a signal, such as "TERM", "STOP" or "CONT". */
  public void sendSignal(String name) {
    Processes.sendSignal(getPid(), name);
  }

  private static String readFile(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Kills the process with SIGKILL. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public String toString() {
    return "process " + getPid() + " (output in " + stderrFile + ")";
  }
}
