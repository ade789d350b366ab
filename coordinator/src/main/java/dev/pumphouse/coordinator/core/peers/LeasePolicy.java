package dev.pumphouse.coordinator.core.peers;

import dev.pumphouse.common.protocol.Capabilities;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.core.model.CoreClock;
import dev.pumphouse.proto.LeaseSettings;
import java.util.List;

/** The lease that clients and agents are given, and when that lease expires. */
public final class LeasePolicy {
  final CoordinatorLimits limits;
  private final CoreClock clock;
  private List<String> advertisedAddresses = List.of();

  public LeasePolicy(CoordinatorLimits limits, CoreClock clock) {
    this.limits = limits;
    this.clock = clock;
  }

  /** Returns whether any of {@code addresses} is new. */
  public boolean updateAdvertisedAddresses(List<String> addresses) {
    boolean hasNewAddress = !advertisedAddresses.containsAll(addresses);
    advertisedAddresses = addresses;
    return hasNewAddress;
  }

  LeaseSettings toLeaseSettings() {
    return LeaseSettings.newBuilder()
        .addAllCapabilities(Capabilities.SUPPORTED)
        .setLeaseMillis(limits.leaseMillis())
        .setHeartbeatMillis(limits.getHeartbeatMillis())
        .addAllAddresses(advertisedAddresses)
        .build();
  }

  boolean hasExpired(long lastReceivedAtMillis, boolean connected) {
    return limits.leaseMillis() == 0
        ? !connected
        : clock.getMonotonicMillis() - lastReceivedAtMillis > limits.leaseMillis();
  }
}
