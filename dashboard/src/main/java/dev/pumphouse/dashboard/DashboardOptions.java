package dev.pumphouse.dashboard;

import dev.pumphouse.common.transport.Address;
import java.util.List;

/**
 * The settings of a dashboard's web server.
 *
 * @param listen the address to bind; port 0 selects a free port
 * @param allowedHosts additional host names that browsers may use for the dashboard
 * @param readOnly whether to disable every action that changes the cluster
 */
public record DashboardOptions(Address listen, List<String> allowedHosts, boolean readOnly) {
  public DashboardOptions {
    allowedHosts = List.copyOf(allowedHosts);
  }
}
