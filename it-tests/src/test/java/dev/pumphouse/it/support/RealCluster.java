package dev.pumphouse.it.support;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.common.transport.Ticket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * A "pumphouse coordinator" and any "pumphouse agent" processes, on loopback. Closing kills them.
 */
public final class RealCluster implements AutoCloseable {
  private final Path directory;
  private final List<Object> coordinatorOptions;
  private final List<Program> programs = new ArrayList<>();
  private final List<Program> agents = new ArrayList<>();
  private Program coordinator;
  private int port;

  /** Starts the coordinator with --data, --listen and {@code coordinatorOptions}. */
  public RealCluster(Path directory, Object... coordinatorOptions) {
    this.directory = directory;
    this.coordinatorOptions = List.of(coordinatorOptions);
    coordinator = startCoordinator();
  }

  /** Starts a coordinator on the same directory and port. The previous one must have exited. */
  @CanIgnoreReturnValue
  public Program startCoordinator() {
    Stream<Object> baseArguments =
        Stream.of("coordinator", "--data", getDataDirectory(), "--listen", "127.0.0.1:" + port);
    coordinator =
        startProcess(
                Program.createCliCommand(
                    Stream.concat(baseArguments, coordinatorOptions.stream()).toArray()))
            .awaitOutput("Listening at");
    port = Ticket.read(getClientTicketFile()).addresses().get(0).port();
    return coordinator;
  }

  /** Starts an agent with its own data directory, and waits until the agent has joined. */
  @CanIgnoreReturnValue
  public Program startAgent(String name, int slotCount, Object... options) {
    Stream<Object> baseArguments =
        Stream.of(
            "agent",
            "--ticket",
            getDataDirectory().resolve("agent.ticket"),
            "--data",
            getAgentDataDirectory(name),
            "--name",
            name,
            "--slots",
            slotCount);
    Program agent =
        startProcess(
            Program.createCliCommand(
                Stream.concat(baseArguments, Arrays.stream(options)).toArray()));
    agents.add(agent);
    return agent.awaitOutput("has joined");
  }

  /** Starts a process that {@link #close} kills. */
  public Program startProcess(ProcessBuilder builder) {
    Program program = Program.start(directory, builder);
    programs.add(program);
    return program;
  }

  /** Returns a builder for the pumphouse command, with the client ticket in its environment. */
  public ProcessBuilder createCliCommand(Object... arguments) {
    ProcessBuilder builder = Program.createCliCommand(arguments);
    builder.environment().put("PUMPHOUSE_TICKET", getClientTicketFile().toString());
    return builder;
  }

  /** Runs {@link #createCliCommand}, and waits for the process to exit. */
  public Program runCliCommand(Object... arguments) {
    return Program.run(directory, createCliCommand(arguments));
  }

  public Pumphouse connect(PumphouseBuilder builder) {
    return builder.connect(getClientTicketFile());
  }

  public Program getCoordinator() {
    return coordinator;
  }

  public List<Program> getAgents() {
    return agents;
  }

  public Path getDataDirectory() {
    return directory.resolve("coordinator");
  }

  public Path getAgentDataDirectory(String name) {
    return directory.resolve("agent-" + name);
  }

  public Path getClientTicketFile() {
    return getDataDirectory().resolve("client.ticket");
  }

  public int getPort() {
    return port;
  }

  /** Also waits for the agents' reapers to exit, so that the directory can be deleted. */
  @Override
  public void close() {
    List<Long> descendantPids =
        programs.stream().flatMap(program -> program.listDescendantPids().stream()).toList();
    programs.forEach(Program::close);
    Processes.awaitExit(descendantPids);
  }
}
