package dev.pumphouse.it.client.sessions;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.OutputListener;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Sessions;
import dev.pumphouse.testkit.Proxy;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;

class ScriptOutputIT {
  @Test
  void outputIsCompleteAcrossReconnects() throws IOException {
    CRC32C expected = new CRC32C();
    IntStream.range(0, 4000)
        .forEach(n -> expected.update(("x".repeat(1000) + n + "\n").getBytes(UTF_8)));
    CRC32C streamed = new CRC32C();
    Set<Long> disconnectedMebibytes = new HashSet<>();
    try (Proxy proxy = new Proxy(ClusterMode.getSharedCluster().getPort());
        Pumphouse house = Sessions.connectThroughProxy(proxy, ClusterMode.builder())) {
      OutputListener disconnectingListener =
          (stderr, offset, data) -> {
            streamed.update(data);
            if (disconnectedMebibytes.add(offset >> 20)) {
              proxy.setMode(Proxy.Mode.DISCONNECT);
              proxy.setMode(Proxy.Mode.FORWARD);
            }
          };
      String script =
          "for (int n = 0; n < 4000; n++) System.out.println(\"x\".repeat(1000) + n); return 7;";

      assertThat(
              house
                  .runScript(script, "rows", TaskOptions.defaults(), disconnectingListener)
                  .await())
          .isEqualTo(7);

      assertThat(disconnectedMebibytes).hasSize(4);
      assertThat(streamed.getValue()).isEqualTo(expected.getValue());
    }
  }
}
