package dev.pumphouse.cli.support;

import dev.pumphouse.cli.output.Terminal;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.transport.UnaryRpcClient;
import dev.pumphouse.proto.ControlGrpc;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;

/** A command that a person or a script runs against a cluster, as opposed to a server. */
public abstract class ClientCommand implements Callable<Integer> {
  private static final Duration DEFAULT_CONNECT_TIMEOUT = Duration.ofSeconds(3);

  @Mixin protected ConnectOptions connectOptions = new ConnectOptions();

  protected final Terminal terminal = new Terminal();
  private @Nullable UnaryRpcClient rpcClient;

  /** Returns the exit code. */
  protected abstract int run() throws IOException, InterruptedException;

  @Override
  public Integer call() throws IOException, InterruptedException {
    logOnlyWarnings();
    try {
      return run();
    } catch (CoordinatorRpcException e) {
      throw CommandFailedException.of(e);
    } catch (PumphouseException e) {
      throw CommandFailedException.of(e);
    } finally {
      terminal.clearStatus();
      closeRpcClient();
    }
  }

  /**
   * Raises the log level, so that an embedded cluster's log does not interleave with the tasks'
   * output.
   */
  public static void logOnlyWarnings() {
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", "warn");
  }

  /** Returns {@code value}, the value of {@code option}, or throws if it is below 1. */
  public static int checkPositive(String option, int value) {
    if (value < 1) {
      throw new IllegalArgumentException(option + " must be at least 1, not " + value);
    }
    return value;
  }

  /** Makes one RPC to the coordinator, without a session. */
  protected final <T> T callControl(Function<ControlGrpc.ControlBlockingStub, T> call) {
    return getRpcClient().callControl(call);
  }

  private synchronized UnaryRpcClient getRpcClient() {
    if (rpcClient == null) {
      rpcClient =
          new UnaryRpcClient(
              connectOptions.createChannelFactory(),
              connectOptions.getConnectTimeout(DEFAULT_CONNECT_TIMEOUT));
    }
    return rpcClient;
  }

  private synchronized void closeRpcClient() {
    if (rpcClient != null) {
      rpcClient.close();
    }
  }

  /**
   * Returns a builder that uploads no code: tasks need neither this command's jars nor its JVM
   * options.
   */
  protected static PumphouseBuilder newSessionBuilder() {
    return Pumphouse.builder().classPath(List.of()).inheritJvmOptions(false);
  }

  /** Opens a session on the ticket's cluster. */
  protected final Pumphouse connectSession(PumphouseBuilder builder) {
    return builder
        .addresses(connectOptions.addresses.stream().map(Address::toString).toArray(String[]::new))
        .connectTimeout(connectOptions.getConnectTimeout(DEFAULT_CONNECT_TIMEOUT))
        .connect(connectOptions.requireTicketFile());
  }
}
