package dev.pumphouse.cli.demo;

import dev.pumphouse.cli.output.Terminal;
import dev.pumphouse.cli.server.DashboardServerOptions;
import dev.pumphouse.cli.support.ClientCommand;
import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.cli.support.ShutdownSignal;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.spi.EmbeddedCluster;
import dev.pumphouse.common.transport.ChannelFactory;
import dev.pumphouse.dashboard.Dashboard;
import java.io.IOException;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "demo", header = "Run a real batch on an embedded cluster, and show the result.")
public final class DemoCommand implements Callable<Integer> {
  @Option(
      names = "--dashboard",
      description =
          "Keep simulated jobs running until Ctrl-C, and serve a web page that shows them.")
  boolean dashboard;

  @Mixin DashboardServerOptions serverOptions = new DashboardServerOptions();

  @Override
  public Integer call() throws URISyntaxException, IOException, InterruptedException {
    ClientCommand.logOnlyWarnings();
    return dashboard ? runDashboardDemo() : runBatchDemo();
  }

  @SuppressWarnings("try") // The dashboard serves until it is closed.
  private int runDashboardDemo() throws URISyntaxException, IOException, InterruptedException {
    try (Pumphouse house = DashboardDemo.newSessionBuilder().embedded()) {
      DashboardDemo demo = new DashboardDemo();

      ChannelFactory channelFactory = house.unwrap(EmbeddedCluster.class).getChannelFactory();
      try (Dashboard server =
          serverOptions.startDashboard(channelFactory, Duration.ZERO, /* readOnly= */ false)) {
        demo.run(house);
      }
    }
    return ExitCode.OK;
  }

  private int runBatchDemo() throws URISyntaxException {
    try (Pumphouse house = BatchDemo.newSessionBuilder().embedded()) {

      ShutdownSignal shutdownSignal = ShutdownSignal.installHandler();

      boolean asExpected = new BatchDemo().runBatch(house, new Terminal(), shutdownSignal);
      return shutdownSignal.isReceived()
          ? ExitCode.INTERRUPTED
          : asExpected ? ExitCode.OK : ExitCode.FAILED;
    }
  }
}
