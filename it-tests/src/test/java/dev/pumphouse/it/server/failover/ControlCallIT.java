package dev.pumphouse.it.server.failover;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Schedule;
import dev.pumphouse.client.ScheduleStatus;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.common.transport.TlsChannelFactory;
import dev.pumphouse.common.transport.UnaryRpcClient;
import dev.pumphouse.it.server.Servers;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.proto.Name;
import dev.pumphouse.proto.ScheduleInfo;
import dev.pumphouse.testkit.Proxy;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Control calls whose response is lost. No agent runs, so a schedule's first run stays live. */
class ControlCallIT {
  private static final Name NAME = Name.newBuilder().setName("report").build();

  @TempDir Path directory;
  private RealCluster cluster;
  private Proxy proxy;
  private Pumphouse house;

  @BeforeEach
  void startCluster() throws IOException {
    cluster = new RealCluster(directory);
    proxy = new Proxy(cluster.getPort());
    house = cluster.connect(Servers.createBuilderWithoutCode());
    house.schedules().add(Schedule.every("report", Duration.ofDays(1)).command(Command.of("true")));
  }

  @AfterEach
  void stopCluster() throws IOException {
    house.close();
    proxy.close();
    cluster.close();
  }

  private UnaryRpcClient createRpcClient(String address) {
    return new UnaryRpcClient(
        new TlsChannelFactory(
            Ticket.read(cluster.getClientTicketFile()), Address.parseAll(address)),
        Duration.ZERO);
  }

  private ScheduleInfo fetchSchedule() {
    try (UnaryRpcClient direct = createRpcClient("127.0.0.1:" + cluster.getPort())) {
      return direct.callControl(control -> control.getSchedule(NAME)).getSchedule();
    }
  }

  @Test
  void triggerThatIsResentAfterARestartStartsOneRun() {
    try (Pumphouse proxied =
        cluster.connect(Servers.createBuilderWithoutCode().addresses(proxy.getAddress()))) {
      proxy.setMode(Proxy.Mode.DROP_REPLIES);
      CompletableFuture<ScheduleStatus> response =
          CompletableFuture.supplyAsync(() -> proxied.schedules().trigger("report"));
      Wait.until("the run to start", () -> !fetchSchedule().getLiveTask().isEmpty());
      cluster.getCoordinator().close();
      proxy.setMode(Proxy.Mode.DISCONNECT);
      cluster.startCoordinator();
      proxy.setMode(Proxy.Mode.FORWARD);

      response.join();

      assertThat(fetchSchedule().getTriggerQueued()).isFalse();
    }
  }

  @Test
  void outcomeIsUnknownOnlyIfTheRequestMayHaveArrived() {
    try (UnaryRpcClient rpcClient = createRpcClient(proxy.getAddress())) {
      var unused = rpcClient.callControl(control -> control.getSchedule(NAME));
      proxy.setMode(Proxy.Mode.DROP_REPLIES);
      CompletableFuture<ScheduleInfo> response =
          CompletableFuture.supplyAsync(
              () -> rpcClient.callControl(control -> control.triggerSchedule(NAME)));
      Wait.until("the run to start", () -> !fetchSchedule().getLiveTask().isEmpty());
      proxy.setMode(Proxy.Mode.DISCONNECT);

      assertThatThrownBy(response::join)
          .hasCauseInstanceOf(CoordinatorRpcException.OutcomeUnknown.class)
          .hasMessageContaining("the outcome is unknown");
      assertThatThrownBy(() -> rpcClient.callControl(control -> control.triggerSchedule(NAME)))
          .hasMessageStartingWith("cannot reach the coordinator");
    }
  }
}
