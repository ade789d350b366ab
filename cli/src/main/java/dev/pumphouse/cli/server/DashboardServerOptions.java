package dev.pumphouse.cli.server;

import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.transport.ChannelFactory;
import dev.pumphouse.dashboard.Dashboard;
import dev.pumphouse.dashboard.DashboardOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The options of a dashboard's web server. */
public final class DashboardServerOptions {
  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      description =
          "Where the dashboard listens; port 0 takes a free one. Default: ${DEFAULT-VALUE}.")
  Address listen = new Address("127.0.0.1", 7480);

  @Option(
      names = "--allow-host",
      paramLabel = "NAME",
      split = ",",
      description = "Another host name that browsers may use for it, such as a proxy's.")
  List<String> allowedHosts = new ArrayList<>();

  /** Starts a dashboard, and prints its URL alone on a line. */
  public Dashboard startDashboard(
      ChannelFactory channelFactory, Duration connectTimeout, boolean readOnly) throws IOException {
    Dashboard dashboard =
        Dashboard.start(
            channelFactory, connectTimeout, new DashboardOptions(listen, allowedHosts, readOnly));
    System.err.println("Open this address, and keep it secret. Ctrl-C stops the dashboard.");
    System.out.println(dashboard.url());
    return dashboard;
  }
}
