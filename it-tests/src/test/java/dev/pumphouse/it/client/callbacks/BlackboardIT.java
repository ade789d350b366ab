package dev.pumphouse.it.client.callbacks;

import static dev.pumphouse.it.support.Sessions.awaitState;
import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.testkit.Proxy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Values that the application publishes and its tasks read. */
class BlackboardIT {
  @InEveryClusterMode
  void taskReadsEarlierValuesAndLaterUpdatesWithoutAPump(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(createReusingBuilder(2))) {
      List<TaskHandle<Boolean>> readers = new ArrayList<>();
      for (int version : listIntegers(200)) {
        house.publish("version", version);
        readers.add(house.submit(runtime -> runtime.getValue(Integer.class, "version") >= version));
      }
      TaskHandle<Object> watcher =
          house.submit(
              runtime -> {
                runtime.progress(1, "missing is " + runtime.getValue("later"));
                while (runtime.getValue("version") != null) {
                  Thread.sleep(5);
                }
                return runtime.getValue("later");
              });
      Wait.until(
          "the reading tasks to complete",
          () -> watcher.progress() == 1 && house.stats().completed() == 200);

      house.publish("later", "here");
      house.publish("version", null);

      awaitState(watcher, TaskState.COMPLETED);
      assertThat(readers).allMatch(TaskHandle::result);
      assertThat(watcher.progressMessage()).isEqualTo("missing is null");
      assertThat(watcher.result()).isEqualTo("here");
    }
  }

  @InEveryClusterMode
  void sessionsDoNotSeeEachOthersValues(ClusterMode mode) {
    try (Pumphouse one = mode.openSession();
        Pumphouse other = mode.openSession()) {
      one.publish("secret", 1);

      assertThat(one.submit(runtime -> runtime.getValue("secret")).await()).isEqualTo(1);
      assertThat(other.submit(runtime -> runtime.getValue("secret")).await()).isNull();
    }
  }

  @Test
  void valueIsSentToAnAgentOncePerVersion(@TempDir Path directory) throws IOException {
    int size = 1 << 20;
    try (RealCluster cluster = new RealCluster(directory);
        Proxy agentProxy = new Proxy(cluster.getPort())) {
      cluster.startAgent("proxied", 2, "--address", agentProxy.getAddress());
      try (Pumphouse house = cluster.connect(ClusterMode.builder().maxTasksPerWorker(10))) {
        house.submit(runtime -> "the agent has the code").await();

        for (int version = 1; version <= 2; version++) {
          long bytesBefore = agentProxy.getBytesToPeers();
          house.publish("table", new byte[size + version]);

          assertThat(
                  house
                      .map(
                          listIntegers(30),
                          (runtime, n) -> runtime.getValue(byte[].class, "table").length)
                      .results())
              .containsOnly(size + version);
          assertThat(agentProxy.getBytesToPeers() - bytesBefore)
              .isBetween((long) size, size * 3L / 2);
        }
      }
    }
  }
}
