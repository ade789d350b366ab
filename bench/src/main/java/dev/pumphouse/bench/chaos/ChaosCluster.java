package dev.pumphouse.bench.chaos;

import static java.util.stream.Collectors.joining;

import com.google.common.io.Closer;
import dev.pumphouse.bench.harness.Checks;
import dev.pumphouse.bench.harness.Testbed;
import dev.pumphouse.bench.harness.Timing;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.testkit.Ports;
import dev.pumphouse.testkit.PostgresServer;
import dev.pumphouse.testkit.Proxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The processes of one chaos run, with a proxy on every link. The last agent cannot start workers.
 * Closing kills the nodes, and checks that their descendants exit.
 */
final class ChaosCluster implements AutoCloseable {
  static final Duration LEASE = Duration.ofSeconds(3);
  private static final int EXIT_TIMEOUT_SECONDS = 10;
  private static final int HEALTHY_AGENT_COUNT = 2;

  /**
   * The JVMs restart too often to gain from C2, which would slow their recovery on a small host.
   */
  private static final String JVM_OPTION = "-XX:TieredStopAtLevel=1";

  final List<Node> coordinators = new ArrayList<>();
  final List<Node> agents = new ArrayList<>();
  final OutcomeLog outcomeLog;
  private final Closer resources = Closer.create();
  private final Testbed testbed = new Testbed();
  private final Path logDirectory;
  private final List<Integer> coordinatorPorts = new ArrayList<>();
  private final List<Node> nodes = new ArrayList<>();
  private final Set<ProcessHandle> observedProcesses = new HashSet<>();

  /** The logs in {@code logDirectory} outlive the cluster. */
  ChaosCluster(Path logDirectory) throws IOException {
    resources.register(testbed::close);
    FileOperations.deleteTree(logDirectory);
    this.logDirectory = Files.createDirectories(logDirectory);
    outcomeLog = new OutcomeLog(logDirectory);
  }

  /** Starts two coordinators on {@code database}, or one on SQLite if that is null. */
  void start(PostgresServer.@Nullable Database database) throws IOException, InterruptedException {
    startCoordinator("coordinator", database);
    if (database != null) {
      startCoordinator("coordinator-2", database);
    }
    for (int number = 1; number <= HEALTHY_AGENT_COUNT; number++) {
      startAgent("agent-" + number, JVM_OPTION);
    }
    startAgent("broken-agent", JVM_OPTION + " -Djava.home=" + createBrokenJdk());
    List<Proxy> links = createCoordinatorLinks();
    addNode(
        "client",
        Testbed.buildApplicationCommand(
            List.of(JVM_OPTION, "-XX:+UseSerialGC"),
            ChaosClient.class,
            testbed.getClientTicket(),
            logDirectory,
            joinAddresses(links)),
        links);
  }

  private void startCoordinator(String name, PostgresServer.@Nullable Database database)
      throws IOException, InterruptedException {
    int port = Ports.findFreePort();
    coordinatorPorts.add(port);
    ProcessBuilder command =
        Testbed.buildCliCommand(
            "coordinator",
            "--data",
            testbed.directory.resolve(name),
            "--listen",
            "127.0.0.1:" + port,
            "--lease",
            LEASE.toSeconds() + "s");
    command.environment().put("PUMPHOUSE_JAVA_OPTS", JVM_OPTION);
    List<Proxy> links = new ArrayList<>();
    if (database != null) {
      links.add(createProxy(database.port()));
      command.environment().put("PUMPHOUSE_STORE", database.urlThrough(joinAddresses(links)));
    }
    Node coordinator = addNode(name, command, links);
    coordinators.add(coordinator);
    while (!isListening(coordinator)) {
      checkNodesAreAlive();
      Thread.sleep(20);
    }
  }

  static boolean isListening(Node coordinator) throws IOException {
    return coordinator.hasLogged("Listening at");
  }

  private void startAgent(String name, String jvmOptions) throws IOException {
    List<Proxy> links = createCoordinatorLinks();
    ProcessBuilder command =
        Testbed.buildCliCommand(
            "agent",
            "--ticket",
            testbed.getAgentTicket(),
            "--data",
            testbed.directory.resolve(name),
            "--name",
            name,
            "--slots",
            Testbed.SLOTS,
            "--address",
            joinAddresses(links),
            "--wait",
            "1m");
    command.environment().put("PUMPHOUSE_JAVA_OPTS", jvmOptions);
    agents.add(addNode(name, command, links));
  }

  /** Returns a Java home whose {@code java} command, with which an agent starts workers, fails. */
  private Path createBrokenJdk() throws IOException {
    Path home = testbed.directory.resolve("broken-jdk").toAbsolutePath();
    Path java = Files.createDirectories(home.resolve("bin")).resolve("java");
    Files.writeString(
        java, "#!/bin/sh\necho 'Error occurred during initialization of VM'\nexit 1\n");
    Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));
    for (String name : List.of("conf", "lib")) {
      Files.createSymbolicLink(home.resolve(name), Path.of(System.getProperty("java.home"), name));
    }
    return home;
  }

  private Node addNode(String name, ProcessBuilder command, List<Proxy> links) throws IOException {
    Node node = new Node(testbed, command, links, logDirectory.resolve(name + ".log"));
    nodes.add(node);
    return node;
  }

  private List<Proxy> createCoordinatorLinks() throws IOException {
    List<Proxy> links = new ArrayList<>();
    for (int port : coordinatorPorts) {
      links.add(createProxy(port));
    }
    return links;
  }

  private Proxy createProxy(int targetPort) throws IOException {
    Proxy proxy = new Proxy(targetPort);
    resources.register(proxy::close);
    return proxy;
  }

  private static String joinAddresses(List<Proxy> links) {
    return links.stream().map(Proxy::getAddress).collect(joining(","));
  }

  Node getClient() {
    return nodes.get(nodes.size() - 1);
  }

  List<ProcessHandle> listWorkers() {
    return agents.stream()
        .limit(HEALTHY_AGENT_COUNT)
        .flatMap(agent -> agent.getProcess().descendants())
        .filter(process -> process.info().commandLine().orElse("").contains("WorkerMain"))
        .toList();
  }

  /** Remembers the current descendants of the nodes, which {@link #close} checks. */
  void recordDescendants() {
    nodes.forEach(node -> node.getProcess().descendants().forEach(observedProcesses::add));
  }

  int countObservedProcesses() {
    return observedProcesses.size();
  }

  /** No node may exit by itself, except the client after its last batch. */
  void checkNodesAreAlive() {
    for (Node node : nodes) {
      Process process = node.getProcess();
      if (!process.isAlive() && !(node == getClient() && process.exitValue() == 0)) {
        throw new IllegalStateException(
            node + " exited with " + process.exitValue() + ": see " + node.logFile);
      }
    }
  }

  void checkBrokenAgentWasQuarantined() throws IOException {
    Path logFile = agents.get(HEALTHY_AGENT_COUNT).logFile;
    Checks.checkState(
        Files.readString(logFile).contains("Quarantined"),
        "the broken agent was never quarantined: see " + logFile);
  }

  @Override
  public void close() throws IOException {
    recordDescendants();
    resources.close();
    long startNanos = System.nanoTime();
    while (!listRunningProcesses().isEmpty()) {
      Checks.checkState(
          Timing.getSecondsSince(startNanos) < EXIT_TIMEOUT_SECONDS,
          "processes are left: " + listRunningProcesses());
      Timing.sleepMillis(50);
    }
  }

  /** A zombie has no command. */
  private List<ProcessHandle> listRunningProcesses() {
    return observedProcesses.stream()
        .filter(process -> process.isAlive() && process.info().command().isPresent())
        .toList();
  }
}
