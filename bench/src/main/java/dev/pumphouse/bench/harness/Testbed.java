package dev.pumphouse.bench.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.testkit.Ports;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The directory and processes of one measurement. Closing kills the processes and deletes the
 * directory.
 */
public final class Testbed implements AutoCloseable {
  public static final Path ROOT = Path.of(System.getProperty("pumphouse.root", "."));
  public static final String JAVA =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();
  public static final Path JAR = ROOT.resolve("bench/target/pumphouse-bench.jar");
  public static final int SLOTS = 2;
  private static final Path DIST = ROOT.resolve("cli/target/dist");

  /** Under the build directory, which unlike /tmp is on a real disk. */
  public final Path directory = Files.createTempDirectory(ROOT.resolve("bench/target"), "testbed");

  private final List<Process> processes = new ArrayList<>();
  private final int port = Ports.findFreePort();

  public Testbed() throws IOException {}

  public Path getClientTicket() {
    return directory.resolve("coordinator/client.ticket");
  }

  public Path getAgentTicket() {
    return directory.resolve("coordinator/agent.ticket");
  }

  public int getPort() {
    return port;
  }

  /** Builds a command line for the installed pumphouse command. */
  public static ProcessBuilder buildCliCommand(Object... arguments) {
    ProcessBuilder builder =
        buildCommand(Stream.of("sh", DIST.resolve("bin/pumphouse")), arguments);
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    return builder;
  }

  /**
   * Builds a command line that runs {@code main}, a class of this module, with an application's
   * class path.
   */
  public static ProcessBuilder buildApplicationCommand(
      List<String> options, Class<?> main, Object... arguments)
      throws IOException, InterruptedException {
    String classPath = JAR + File.pathSeparator + Libraries.getClassPath();
    List<Object> java =
        new ArrayList<>(
            List.of(JAVA, "-Dpumphouse.root=" + ROOT, "-Dslf4j.internal.verbosity=ERROR"));
    java.addAll(options);
    java.addAll(List.of("-cp", classPath, main.getName()));
    return buildCommand(java.stream(), arguments);
  }

  private static final class Libraries {
    private static @Nullable String classPath;

    static synchronized String getClassPath() throws IOException, InterruptedException {
      if (classPath == null) {
        classPath = runAndReadOutput(buildCliCommand("classpath"));
      }
      return classPath;
    }
  }

  static ProcessBuilder buildCommand(Stream<Object> program, Object... arguments) {
    return new ProcessBuilder(
        new ArrayList<>(
            Stream.concat(program, Arrays.stream(arguments)).map(Object::toString).toList()));
  }

  /** Runs the process, checks that its exit code is 0, and returns its standard output. */
  public static String runAndReadOutput(ProcessBuilder builder)
      throws IOException, InterruptedException {
    Process process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    Checks.checkState(
        process.waitFor() == 0,
        builder.command() + " ended with " + process.exitValue() + ": " + output);
    return output;
  }

  /** Starts a coordinator and an agent with their defaults: TLS, and a synced journal. */
  public List<Process> startCluster(Object... coordinatorOptions)
      throws IOException, InterruptedException {
    return List.of(
        startCoordinator(buildCoordinatorCommand(coordinatorOptions)), startAgent(SLOTS));
  }

  /** Every coordinator of a testbed listens on the same port. */
  public ProcessBuilder buildCoordinatorCommand(Object... options) {
    return buildCliCommand(
        Stream.concat(
                Stream.of(
                    "coordinator",
                    "--data",
                    directory.resolve("coordinator"),
                    "--listen",
                    "127.0.0.1:" + port),
                Arrays.stream(options))
            .toArray());
  }

  /**
   * Agents keep their data directories between runs, so their caches are warm, as in production.
   */
  public ProcessBuilder buildAgentCommand(String name, int slots, Object... options) {
    Stream<Object> arguments =
        Stream.of(
            "agent",
            "--ticket",
            getAgentTicket(),
            "--data",
            ROOT.resolve("bench/target/agent-" + name),
            "--name",
            name,
            "--slots",
            slots);
    return buildCliCommand(Stream.concat(arguments, Arrays.stream(options)).toArray());
  }

  public Process startProcess(ProcessBuilder builder, Path log) throws IOException {
    Process process =
        builder
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
            .start();
    processes.add(process);
    return process;
  }

  /** Starts {@code coordinator}, and waits until it is listening. */
  public Process startCoordinator(ProcessBuilder coordinator)
      throws IOException, InterruptedException {
    return startAndAwaitOutput(coordinator, "Listening at");
  }

  /** Starts an agent, and waits until it has joined the coordinator. */
  public Process startAgent(int slots, Object... options) throws IOException, InterruptedException {
    return startAndAwaitOutput(buildAgentCommand("one", slots, options), "has joined");
  }

  /** Starts the process, and waits until it has printed {@code expectedOutput}. */
  private Process startAndAwaitOutput(ProcessBuilder builder, String expectedOutput)
      throws IOException, InterruptedException {
    Path log = Files.createTempFile(directory, "process", ".log");
    Process process = startProcess(builder, log);
    while (!Files.readString(log).contains(expectedOutput)) {
      Checks.checkState(process.isAlive(), builder.command() + " ended: " + Files.readString(log));
      Thread.sleep(5);
    }
    return process;
  }

  @Override
  public void close() throws IOException {
    processes.forEach(process -> process.destroyForcibly().onExit().join());
    FileOperations.deleteTree(directory);
  }

  public static PumphouseBuilder newWorkerReusingBuilder() {
    return Pumphouse.builder().maxWorkers(SLOTS).maxTasksPerWorker(Integer.MAX_VALUE);
  }
}
