package dev.pumphouse.cli.server;

import dev.pumphouse.agent.Agent;
import dev.pumphouse.agent.AgentOptions;
import dev.pumphouse.agent.code.ScriptCompiler;
import dev.pumphouse.agent.process.ProcessTrees;
import dev.pumphouse.cli.support.ClientCommand;
import dev.pumphouse.cli.support.ConnectOptions;
import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.cli.support.Signals;
import dev.pumphouse.common.transport.ChannelFactory;
import dev.pumphouse.common.util.Hostname;
import dev.pumphouse.common.util.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Security;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "agent",
    description =
        "Run a cluster's tasks on this host. On SIGTERM it lets running tasks finish, requeues the"
            + " rest, and exits.")
public final class AgentCommand implements Callable<Integer> {
  private static final long TICKET_POLL_MILLIS = 100;

  @Mixin ConnectOptions connectOptions = new ConnectOptions();

  @SuppressWarnings("NullAway.Init") // Picocli sets this required option.
  @Option(
      names = "--data",
      required = true,
      paramLabel = "DIR",
      description = "The agent's data directory, for cached code and tasks' temporary directories.")
  Path dataDirectory;

  @Option(
      names = "--slots",
      paramLabel = "N",
      description = "How many tasks run at a time. Default: one for each core.")
  int slots = Runtime.getRuntime().availableProcessors();

  @Option(
      names = "--label",
      paramLabel = "KEY=VALUE",
      split = ",",
      description = "A label that tasks can require. It may be repeated.")
  List<String> labels = new ArrayList<>();

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "What operators see. Default: this host's name.")
  @Nullable String name;

  @Option(
      names = "--stay-drained",
      description =
          "After `pumphouse drain`, wait for SIGTERM instead of exiting, so that a container's"
              + " restart policy does not undo the drain. The Docker image sets this.")
  boolean stayDrained;

  @Override
  public Integer call() throws IOException, InterruptedException, ExecutionException {
    ClientCommand.checkPositive("--slots", slots);
    shortenDnsCacheTtl();
    useVforkLaunchMechanism();
    AgentOptions options =
        AgentOptions.of(dataDirectory, name == null ? Hostname.get() : name, slots, labels);
    Logger log = LoggerFactory.getLogger(AgentCommand.class);
    ProcessTrees.preloadForCommands();
    Duration connectTimeout = awaitTicket(connectOptions.getConnectTimeout(Duration.ofSeconds(10)));
    ChannelFactory channelFactory = connectOptions.createChannelFactory();
    try (Agent agent = Agent.start(options, channelFactory, connectTimeout);
        HealthFile unused = new HealthFile(dataDirectory, "agent", () -> getCondition(agent))) {
      CountDownLatch signalled = new CountDownLatch(1);
      Signals.onTermination(
          () -> {
            log.info("Draining: running tasks may finish. A second signal kills them.");
            signalled.countDown();
            agent.drain();
            Signals.onTermination(agent::close);
          });
      log.info(
          "Agent {} has joined the coordinator {}, with {} slots",
          options.name(),
          channelFactory.describeTarget(),
          slots);
      if (!ScriptCompiler.isAvailable()) {
        log.warn("Lambdas and commands will run, but {}", ScriptCompiler.NO_COMPILER_MESSAGE);
      }
      agent.prepareArchive();
      agent.getTerminationFuture().get();
      log.info("Agent {} has left", options.name());
      if (stayDrained && signalled.getCount() > 0) {
        log.info("Staying drained. To put this agent back in service, restart it.");
        signalled.await();
      }
    }
    return ExitCode.OK;
  }

  private static HealthFile.Condition getCondition(Agent agent) {
    if (agent.getTerminationFuture().isDone()) {
      return HealthFile.Condition.DRAINED;
    }
    if (!agent.isConnected()) {
      return HealthFile.Condition.DISCONNECTED;
    }
    return agent.isQuarantined()
        ? HealthFile.Condition.QUARANTINED
        : HealthFile.Condition.CONNECTED;
  }

  /**
   * A coordinator's container may restart at another address, and its name does not resolve
   * meanwhile. By default the JVM caches an address for 30 s, a whole lease, and a failed lookup
   * for 10 s.
   */
  private static void shortenDnsCacheTtl() {
    Security.setProperty("networkaddress.cache.ttl", "1");
    Security.setProperty("networkaddress.cache.negative.ttl", "0");
  }

  /**
   * The JDK's default mechanism runs a helper program for each spawn. JDK 25 and later warn about
   * VFORK.
   */
  private static void useVforkLaunchMechanism() {
    if (System.getProperty("os.name").equals("Linux") && Runtime.version().feature() < 25) {
      System.getProperties().putIfAbsent("jdk.lang.Process.launchMechanism", "VFORK");
    }
  }

  /**
   * Waits for the ticket file, since an agent may start before the coordinator that writes the
   * file. Returns the remainder of {@code connectTimeout}.
   */
  private Duration awaitTicket(Duration connectTimeout) throws InterruptedException {
    long deadlineMillis = Threads.getMonotonicMillis() + connectTimeout.toMillis();
    Path ticket = connectOptions.ticket;
    while (ticket != null
        && Files.notExists(ticket)
        && Threads.getMonotonicMillis() < deadlineMillis) {
      Thread.sleep(TICKET_POLL_MILLIS);
    }
    return Duration.ofMillis(Math.max(0, deadlineMillis - Threads.getMonotonicMillis()));
  }
}
