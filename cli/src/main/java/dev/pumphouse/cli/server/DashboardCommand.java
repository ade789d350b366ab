package dev.pumphouse.cli.server;

import dev.pumphouse.cli.support.ConnectOptions;
import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.cli.support.ShutdownSignal;
import dev.pumphouse.common.transport.Role;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.dashboard.Dashboard;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "dashboard",
    header = "Serve a live web page for a cluster.",
    description =
        "It prints a URL with a secret. With readonly.ticket, the page offers no actions.")
public final class DashboardCommand implements Callable<Integer> {
  @Mixin ConnectOptions connectOptions = new ConnectOptions();
  @Mixin DashboardServerOptions serverOptions = new DashboardServerOptions();

  @Override
  @SuppressWarnings("try") // The dashboard serves until it is closed.
  public Integer call() throws IOException {
    boolean readOnly = Ticket.read(connectOptions.requireTicketFile()).role() == Role.READONLY;
    ShutdownSignal shutdownSignal = ShutdownSignal.installHandler();
    try (Dashboard dashboard =
        serverOptions.startDashboard(
            connectOptions.createChannelFactory(),
            connectOptions.getConnectTimeout(Duration.ofSeconds(3)),
            readOnly)) {
      shutdownSignal.awaitSignal();
    }
    return ExitCode.OK;
  }
}
