package dev.pumphouse.it.server;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.core.ClientCore;
import dev.pumphouse.common.protocol.Capabilities;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.transport.ReconnectingStream;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.common.transport.TlsChannelFactory;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.ClientHello;
import dev.pumphouse.proto.Counts;
import dev.pumphouse.proto.SessionsGrpc;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;

class CapabilitiesIT {
  private static final class IgnoringListener implements ClientCore.Listener {
    @Override
    public void onWelcome(Counts lifetime) {}

    @Override
    public void onTaskEvent(ClientEvent event) {}

    @Override
    public void onRestored(List<Long> knownTasks) {}

    @Override
    public void onStateChanged() {}
  }

  @Test
  void clientOfALaterReleaseIsRejectedWithTheMissingCapabilities() {
    ClientCore core =
        new ClientCore(
            ClientHello.newBuilder().setClientId("later release").build(),
            Threads::getMonotonicMillis,
            new IgnoringListener());
    try (ReconnectingStream<?, ?> stream =
        new ReconnectingStream<>(
            new TlsChannelFactory(
                Ticket.read(ClusterMode.getSharedCluster().getClientTicketFile()), List.of()),
            SessionsGrpc.getAttachMethod(),
            List.of(Capabilities.BATCH_PARAMETERS, "future-feature"),
            core,
            new ReentrantLock())) {
      assertThatThrownBy(() -> stream.open(null, Duration.ofSeconds(30)))
          .isInstanceOf(CoordinatorRpcException.class)
          .hasMessageEndingWith(
              "lacks the capabilities future-feature: upgrade it before its clients");
    }
  }
}
