package dev.pumphouse.common.transport;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** What a ticket's holder may do. */
public enum Role {
  /** Submit tasks, and administer the cluster. */
  CLIENT,
  /** Run tasks. */
  AGENT,
  /** Read the cluster's status. */
  READONLY;

  /** Returns the role's name as it appears in a ticket and in the ticket's file name. */
  public String getLabel() {
    return name().toLowerCase(Locale.ROOT);
  }

  public static Optional<Role> fromLabel(String label) {
    return Stream.of(values()).filter(role -> role.getLabel().equalsIgnoreCase(label)).findFirst();
  }
}
