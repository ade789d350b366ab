package dev.pumphouse.cli.support;

import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.transport.ChannelFactory;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.common.transport.TlsChannelFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options for connecting to a coordinator. */
public final class ConnectOptions {
  public static final Set<String> NAMES = Set.of("--ticket", "--address", "--wait");

  @Option(
      names = "--ticket",
      paramLabel = "FILE",
      description = "The ticket that the coordinator wrote.")
  public @Nullable Path ticket;

  @Option(
      names = "--address",
      paramLabel = "HOST:PORT",
      split = ",",
      description = "Reach the coordinator here, not at the ticket's addresses.")
  public List<Address> addresses = new ArrayList<>();

  @Option(
      names = "--wait",
      paramLabel = "DURATION",
      description = "How long to try to reach it. Default: 3s; for an agent, 10s.")
  @Nullable Duration connectTimeout;

  public ChannelFactory createChannelFactory() {
    return new TlsChannelFactory(Ticket.read(requireTicketFile()), addresses);
  }

  public Path requireTicketFile() {
    if (ticket == null) {
      throw new IllegalArgumentException(
          "a ticket is needed: give --ticket FILE, or set PUMPHOUSE_TICKET");
    }
    return ticket;
  }

  public Duration getConnectTimeout(Duration defaultTimeout) {
    return connectTimeout == null ? defaultTimeout : connectTimeout;
  }
}
