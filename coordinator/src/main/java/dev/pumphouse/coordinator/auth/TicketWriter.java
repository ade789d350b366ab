package dev.pumphouse.coordinator.auth;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.transport.Role;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.common.util.FileOwnership;
import dev.pumphouse.coordinator.store.sql.Database;
import java.io.IOException;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Rewrites the ticket files when the credentials or the coordinators' addresses change. */
public final class TicketWriter {
  /** How often a coordinator renews the timestamp of its addresses in a shared store. */
  private static final long RENEW_INTERVAL_MILLIS = 3_600_000;

  private static final long ADDRESS_EXPIRY_MILLIS = 7 * 86_400_000L;

  private final Path directory;
  private final @Nullable Path agentTicketCopy;
  private final List<Address> ownAddresses;
  private final Map<Role, Ticket> writtenTickets = new EnumMap<>(Role.class);
  private long renewedAtMillis;

  public TicketWriter(Path directory, @Nullable Path agentTicketCopy, List<Address> ownAddresses) {
    this.agentTicketCopy = agentTicketCopy;
    this.directory = directory;
    this.ownAddresses = ownAddresses;
  }

  /**
   * Renews this coordinator's addresses in a shared store if that is due. Returns them, followed by
   * the unexpired addresses of the other coordinators.
   */
  public List<Address> refreshAddresses(Database database) {
    if (!database.isShared()) {
      return ownAddresses;
    }
    long now = System.currentTimeMillis();
    if (Math.abs(now - renewedAtMillis) >= RENEW_INTERVAL_MILLIS) {
      database.writeSetting(
          Database.ADDRESSES_PREFIX + Address.join(ownAddresses), Long.toString(now));
      renewedAtMillis = now;
    }
    Set<Address> addresses = new LinkedHashSet<>(ownAddresses);
    database
        .readSettings()
        .forEach(
            (name, renewalMillis) -> {
              if (name.startsWith(Database.ADDRESSES_PREFIX)
                  && now - Long.parseLong(renewalMillis) < ADDRESS_EXPIRY_MILLIS) {
                addresses.addAll(
                    Address.parseAll(name.substring(Database.ADDRESSES_PREFIX.length())));
              }
            });
    return List.copyOf(addresses);
  }

  /** Writes each ticket that differs from the one last written for its role. */
  public void writeChangedTickets(ClusterCredentials credentials, List<Address> addresses)
      throws IOException {
    // The client ticket is written last, because scripts wait for that file.
    for (Role role : List.of(Role.READONLY, Role.AGENT, Role.CLIENT)) {
      Ticket ticket = credentials.createTicket(role, addresses);
      if (!ticket.equals(writtenTickets.get(role))) {
        writeTicket(ticket, directory.resolve(role.getLabel() + ".ticket"));
        if (role == Role.AGENT && agentTicketCopy != null) {
          writeTicket(ticket, agentTicketCopy);
        }
        writtenTickets.put(role, ticket);
      }
    }
  }

  private static void writeTicket(Ticket ticket, Path file) throws IOException {
    FileOwnership.checkOverwritable(
        file, "(?sm).*^role=" + ticket.role().getLabel() + "$.*^secret=.*");
    FileOperations.createPrivateDirectory(requireNonNull(file.toAbsolutePath().getParent()));
    ticket.write(file);
  }
}
