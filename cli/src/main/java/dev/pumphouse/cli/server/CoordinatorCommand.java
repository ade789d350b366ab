package dev.pumphouse.cli.server;

import dev.pumphouse.cli.store.StoreOptions;
import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.cli.support.Signals;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.coordinator.CoordinatorOptions;
import dev.pumphouse.coordinator.CoordinatorServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "coordinator",
    description =
        "Serve a cluster. It writes client.ticket, agent.ticket and readonly.ticket into its data"
            + " directory.")
public final class CoordinatorCommand implements Callable<Integer> {
  @Mixin StoreOptions store = new StoreOptions();

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      description = "Where to listen; port 0 takes a free one. Default: ${DEFAULT-VALUE}.")
  Address listen = new Address("127.0.0.1", 7400);

  @Option(
      names = "--advertise",
      paramLabel = "HOST:PORT",
      split = ",",
      description =
          "The addresses to put in the tickets. Default: the one it listens on, or this host's"
              + " name.")
  List<Address> advertise = new ArrayList<>();

  @Option(
      names = "--lease",
      paramLabel = "DURATION",
      description = "How long a silent agent or client keeps its tasks. Default: 30s.")
  Duration lease = CoordinatorOptions.DEFAULT_LEASE;

  @Option(
      names = "--tickets",
      paramLabel = "DIR",
      description = "Where to write the tickets. Default: the coordinator's data directory.")
  @Nullable Path ticketDirectory;

  @Option(
      names = "--agent-ticket",
      paramLabel = "FILE",
      description =
          "Also write the agent's ticket to this file, for a volume that agents share and that must"
              + " hold no other ticket.")
  @Nullable Path agentTicket;

  @Option(
      names = "--metrics",
      paramLabel = "HOST:PORT",
      description =
          "Serve /metrics for Prometheus, /healthz and /readyz here, over plain HTTP with no"
              + " ticket.")
  @Nullable Address metricsAddress;

  @Override
  public Integer call() throws IOException, InterruptedException, ExecutionException {
    CoordinatorOptions options =
        new CoordinatorOptions(
            store.requireDataDirectory(),
            ticketDirectory == null ? store.requireDataDirectory() : ticketDirectory,
            store.createDialect(),
            listen,
            advertise,
            lease,
            agentTicket);
    Logger log = LoggerFactory.getLogger(CoordinatorCommand.class);
    try (CoordinatorServer coordinator = CoordinatorServer.start(options);
        MetricsServer metricsServer =
            metricsAddress == null ? null : new MetricsServer(metricsAddress, coordinator);
        HealthFile unused =
            new HealthFile(
                store.requireDataDirectory(), "coordinator", () -> getCondition(coordinator))) {
      Signals.onTermination(coordinator::close);
      if (metricsServer != null) {
        log.info("Metrics are at http://{}/metrics", metricsServer.getAddress());
      }
      log.info(
          "Listening at {}. The tickets are in {}",
          Address.join(coordinator.getAddresses()),
          options.ticketDirectory());
      coordinator.getTermination().get();
    }
    return ExitCode.OK;
  }

  private static HealthFile.Condition getCondition(CoordinatorServer coordinator) {
    return switch (coordinator.getLeadershipState()) {
      case LEADING -> HealthFile.Condition.LEADING;
      case STANDING_BY -> HealthFile.Condition.STANDING_BY;
      case UNREADY -> HealthFile.Condition.UNREADY;
    };
  }
}
