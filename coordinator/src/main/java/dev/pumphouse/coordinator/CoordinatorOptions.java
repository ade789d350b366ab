package dev.pumphouse.coordinator;

import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.util.Durations;
import dev.pumphouse.coordinator.store.sql.Dialect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a networked coordinator.
 *
 * @param dataDirectory holds the lock file and, by default, the store
 * @param ticketDirectory where the tickets are written
 * @param listen the address to bind; port 0 selects a free port
 * @param advertise the addresses in the tickets; if empty, they are derived from {@code listen}
 * @param lease how long a disconnected agent or client keeps its tasks or its session
 * @param agentTicket a file for a second copy of the agent's ticket
 */
public record CoordinatorOptions(
    Path dataDirectory,
    Path ticketDirectory,
    Dialect store,
    Address listen,
    List<Address> advertise,
    Duration lease,
    @Nullable Path agentTicket) {
  public static final Duration DEFAULT_LEASE = Duration.ofSeconds(30);

  public CoordinatorOptions {
    if (lease.compareTo(Duration.ofSeconds(1)) < 0 || lease.compareTo(Duration.ofDays(1)) > 0) {
      throw new IllegalArgumentException(
          "the lease must be from 1s to 1d, not " + Durations.format(lease.toMillis()));
    }
    if (advertise.stream().anyMatch(address -> address.port() == 0)) {
      throw new IllegalArgumentException("an address to advertise needs a port other than 0");
    }
  }
}
