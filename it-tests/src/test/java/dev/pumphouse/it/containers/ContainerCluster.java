package dev.pumphouse.it.containers;

import static org.testcontainers.containers.wait.strategy.Wait.forLogMessage;

import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Ports;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.common.transport.TlsChannelFactory;
import dev.pumphouse.common.transport.UnaryRpcClient;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.proto.AgentInfo;
import dev.pumphouse.proto.EmptyMessage;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.lifecycle.Startables;

/**
 * A coordinator and three agents, each in its own container, which the tests of one class share.
 * Before each test, all nodes are running, connected and idle. Clients run in the tests' JVM.
 */
final class ContainerCluster
    implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
  static final List<String> HOSTS = List.of("agent1", "agent2", "agent3");
  static final int SLOTS_PER_AGENT = 2;
  private static final int PORT = 7400;

  private final Duration lease;
  private final List<Node> agents = new ArrayList<>();
  private final List<Node> temporaryAgents = new ArrayList<>();
  private final Deque<AutoCloseable> resources = new ArrayDeque<>();
  private Network network;
  private Node coordinator;
  private Address address;
  private Path clientTicket;
  private byte[] agentTicket;
  private UnaryRpcClient rpcClient;

  ContainerCluster(Duration lease) {
    this.lease = lease;
  }

  @Override
  public void beforeAll(ExtensionContext context) throws IOException {
    network = registerResource(Network.newNetwork());
    startCoordinator();
    agentTicket = readTicket("agent");
    clientTicket =
        Files.createTempFile(Program.ROOT.resolve("it-tests/target"), "client", ".ticket");
    Files.write(clientTicket, readTicket("client"));
    rpcClient =
        registerResource(
            new UnaryRpcClient(
                new TlsChannelFactory(Ticket.read(clientTicket), List.of(address)), Wait.TIMEOUT));
    HOSTS.forEach(host -> agents.add(registerResource(createAgent(host))));
    Startables.deepStart(agents.stream().map(Node::getContainer).toList()).join();
  }

  private <T extends AutoCloseable> T registerResource(T resource) {
    resources.push(resource);
    return resource;
  }

  private void startCoordinator() throws IOException {
    // Bind a fixed host port, since a port that Docker assigns changes with each restart.
    try (ServerSocket freePort = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      address = new Address("127.0.0.1", freePort.getLocalPort());
    }
    PortBinding binding =
        new PortBinding(
            Ports.Binding.bindIpAndPort(address.host(), address.port()), ExposedPort.tcp(PORT));
    coordinator =
        registerResource(
            new Node("coordinator", network, "coordinator", "--listen", "0.0.0.0:" + PORT));
    coordinator
        .getContainer()
        .withEnv("PUMPHOUSE_LEASE", lease.toSeconds() + "s")
        .withCreateContainerCmdModifier(
            create ->
                create
                    .withExposedPorts(binding.getExposedPort())
                    .getHostConfig()
                    .withPortBindings(binding))
        .waitingFor(forLogMessage(".*Listening at.*", 1).withStartupTimeout(Wait.TIMEOUT))
        .start();
  }

  private byte[] readTicket(String role) {
    return coordinator
        .getContainer()
        .copyFileFromContainer("/var/lib/pumphouse/" + role + ".ticket", InputStream::readAllBytes);
  }

  private Node createAgent(String host) {
    Node agent = new Node(host, network, "agent", "--ticket", "/agent.ticket", "--wait", "90s");
    agent
        .getContainer()
        .withEnv("PUMPHOUSE_SLOTS", Integer.toString(SLOTS_PER_AGENT))
        .withEnv("PUMPHOUSE_LABEL", "host=" + host)
        .withCopyToContainer(Transferable.of(agentTicket), "/agent.ticket")
        .waitingFor(forLogMessage(".*has joined.*", 1).withStartupTimeout(Wait.TIMEOUT));
    return agent;
  }

  /** Adds an agent that is removed at the end of the test. */
  @CanIgnoreReturnValue
  Node addAgent(String host, Consumer<GenericContainer<?>> configurer) {
    Node agent = createAgent(host);
    temporaryAgents.add(agent);
    configurer.accept(agent.getContainer());
    agent.getContainer().start();
    return agent;
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    coordinator.revertFaults();
    agents.forEach(Node::revertFaults);
    Wait.until(
        "three idle agents",
        () ->
            listAgentInfos().stream()
                .filter(
                    agent ->
                        agent.getConnected() && !agent.getDraining() && agent.getBusySlots() == 0)
                .map(AgentInfo::getName)
                .sorted()
                .toList()
                .equals(HOSTS));
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    for (Node agent : temporaryAgents) {
      agent.close();
    }
    temporaryAgents.clear();
  }

  @Override
  public void afterAll(ExtensionContext context) throws Exception {
    while (!resources.isEmpty()) {
      resources.pop().close();
    }
  }

  Pumphouse connect(PumphouseBuilder builder) {
    return builder.addresses(address.toString()).connectTimeout(Wait.TIMEOUT).connect(clientTicket);
  }

  /** Opens a session that reuses workers, which avoids the CPU cost of one JVM per task. */
  Pumphouse connect() {
    return connect(ClusterMode.builder().maxTasksPerWorker(1000));
  }

  static TaskOptions requireHost(String host) {
    return TaskOptions.defaults().requireLabel("host", host);
  }

  Node getCoordinator() {
    return coordinator;
  }

  List<Node> getAgents() {
    return agents;
  }

  Node getAgent(String host) {
    return agents.get(HOSTS.indexOf(host));
  }

  /**
   * Returns the coordinator's view of {@code agent}: empty once it has left or its lease has
   * expired.
   */
  Optional<AgentInfo> findAgentInfo(Node agent) {
    return listAgentInfos().stream()
        .filter(info -> info.getName().equals(agent.getName()))
        .findAny();
  }

  private List<AgentInfo> listAgentInfos() {
    return rpcClient
        .callControl(control -> control.getStatus(EmptyMessage.getDefaultInstance()))
        .getAgentsList();
  }
}
