package dev.pumphouse.cli.server;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pumphouse.cli.server.HealthFile.Condition;
import dev.pumphouse.cli.support.ConnectOptions;
import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.transport.UnaryRpcClient;
import io.grpc.Channel;
import io.grpc.Status;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "health",
    description =
        "Exit with 0 if healthy, and 1 if not. With --data it checks the coordinator or agent that"
            + " uses that directory on this host; with --ticket, that a coordinator leads the"
            + " cluster.")
public final class HealthCommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // Picocli injects this field.
  @Spec
  CommandSpec spec;

  @Mixin ConnectOptions connectOptions = new ConnectOptions();

  @Option(
      names = "--data",
      paramLabel = "DIR",
      description = "The data directory of a coordinator or an agent.")
  @Nullable Path dataDirectory;

  @Option(names = "--leader", description = "With --data: a standby does not count as healthy.")
  boolean requireLeader;

  @Override
  public Integer call() throws IOException {
    // An agent's container sets both --data and --ticket as variables. The data directory is more
    // specific, so it wins unless --ticket is on the command line.
    if (dataDirectory != null
        && !spec.commandLine().getParseResult().hasMatchedOption("--ticket")) {
      return checkDataDirectory(dataDirectory);
    }
    if (connectOptions.ticket == null) {
      throw new IllegalArgumentException(
          "give --data DIR to check a process on this host, or --ticket FILE to ask a cluster");
    }
    return checkCluster();
  }

  private int checkDataDirectory(Path directory) throws IOException {
    List<String> findings = new ArrayList<>();
    boolean healthy = true;
    for (String owner : List.of("coordinator", "agent")) {
      Condition condition = HealthFile.readCondition(directory, owner).orElse(null);
      if (condition != null) {
        findings.add("the " + owner + " " + condition.description);
        healthy &= condition.healthy && !(requireLeader && condition == Condition.STANDING_BY);
      }
    }
    return findings.isEmpty()
        ? printResult(false, "no coordinator or agent has started on " + directory)
        : printResult(healthy, String.join(", and ", findings));
  }

  private int checkCluster() {
    try (UnaryRpcClient rpcClient =
        new UnaryRpcClient(
            connectOptions.createChannelFactory(),
            connectOptions.getConnectTimeout(Duration.ZERO))) {
      return printResult(true, rpcClient.call(HealthCommand::checkServingStatus));
    } catch (CoordinatorRpcException e) {
      return printResult(false, String.valueOf(e.getMessage()));
    }
  }

  private static String checkServingStatus(Channel channel) {
    ServingStatus status =
        HealthGrpc.newBlockingStub(channel)
            .withDeadlineAfter(10, SECONDS)
            .check(HealthCheckRequest.getDefaultInstance())
            .getStatus();
    if (status != ServingStatus.SERVING) {
      throw Status.UNAVAILABLE.withDescription("none of them leads").asRuntimeException();
    }
    return "a coordinator leads the cluster";
  }

  private static int printResult(boolean healthy, String finding) {
    System.out.println((healthy ? "healthy: " : "unhealthy: ") + finding);
    return healthy ? ExitCode.OK : ExitCode.FAILED;
  }
}
