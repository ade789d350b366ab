package dev.pumphouse.it.client.sessions;

import static dev.pumphouse.it.support.Sessions.awaitState;
import static dev.pumphouse.it.support.Sessions.connectThroughProxy;
import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.OutputListener;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.ExecutionLog;
import dev.pumphouse.it.support.FileLatch;
import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.testkit.Proxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A client whose connection breaks, or whose process is killed. */
class DisconnectIT {
  @TempDir Path directory;

  @Test
  void taskTableIsReadWithoutARoundTrip() throws IOException {
    FileLatch latch = FileLatch.create(directory, "latch");
    try (Proxy proxy = new Proxy(ClusterMode.getSharedCluster().getPort());
        Pumphouse house = connectThroughProxy(proxy, createReusingBuilder(1))) {
      TaskHandle<Integer> done = house.submit(runtime -> 1);
      TaskHandle<Integer> running = house.submit(runtime -> latch.awaitAndReturn(2));
      awaitState(running, TaskState.RUNNING);

      proxy.setMode(Proxy.Mode.DISCONNECT);
      latch.open();
      assertThat(done.result()).isOne();
      assertThat(house.find(running.id()).orElseThrow().state()).isEqualTo(TaskState.RUNNING);
      assertThat(house.stats().total()).isEqualTo(2);

      proxy.setMode(Proxy.Mode.FORWARD);
      assertThat(running.await()).isEqualTo(2);
    }
  }

  @Test
  void submitWhoseAcknowledgementIsLostCreatesOneTask() throws IOException {
    ExecutionLog executions = ExecutionLog.create(directory, "runs");
    try (Proxy proxy = new Proxy(ClusterMode.getSharedCluster().getPort());
        Pumphouse house = connectThroughProxy(proxy, createReusingBuilder(1))) {
      proxy.setMode(Proxy.Mode.DROP_REPLIES);
      TaskHandle<String> task = house.submit(runtime -> executions.append("ran"));
      Wait.until("the task to run", () -> !executions.readLines().isEmpty());
      assertThat(task.isAccepted()).isFalse();

      proxy.setMode(Proxy.Mode.DISCONNECT);
      proxy.setMode(Proxy.Mode.FORWARD);

      assertThat(task.await()).isEqualTo("ran");
      house.awaitAll();
      assertThat(task.isAccepted()).isTrue();
      assertThat(executions.readLines()).hasSize(1);
      assertThat(house.stats().finishedEver()).isOne();
    }
  }

  @Test
  void streamedOutputIsCompleteAcrossReconnectsAndBeyondTheResultLimit() throws IOException {
    int lineCount = 5_000_000;
    CRC32C expected = new CRC32C();
    IntStream.rangeClosed(1, lineCount).forEach(n -> expected.update((n + "\n").getBytes(UTF_8)));
    CRC32C streamed = new CRC32C();
    Set<Long> disconnectedSegments = new HashSet<>();
    try (Proxy proxy = new Proxy(ClusterMode.getSharedCluster().getPort());
        Pumphouse house = connectThroughProxy(proxy, ClusterMode.builder())) {
      OutputListener disconnectingListener =
          (stderr, offset, data) -> {
            streamed.update(data);
            if (disconnectedSegments.add(offset >> 23)) {
              proxy.setMode(Proxy.Mode.DISCONNECT);
              proxy.setMode(Proxy.Mode.FORWARD);
            }
          };

      CommandResult result =
          house
              .runCommand(
                  Command.of("seq", Integer.toString(lineCount)),
                  TaskOptions.defaults(),
                  disconnectingListener)
              .await();

      assertThat(result.isTruncated()).isTrue();
      assertThat(disconnectedSegments).hasSize(5);
      assertThat(streamed.getValue()).isEqualTo(expected.getValue());
    }
  }

  @Test
  void handlerWhoseReplyIsLostRunsOnce() throws IOException {
    AtomicInteger executions = new AtomicInteger();
    try (Proxy proxy = new Proxy(ClusterMode.getSharedCluster().getPort());
        Pumphouse house = connectThroughProxy(proxy, createReusingBuilder(1))) {
      house.registerHandler(
          "next",
          () -> {
            proxy.setMode(Proxy.Mode.DISCONNECT);
            return executions.incrementAndGet();
          });
      TaskHandle<Object> caller = house.submit(runtime -> runtime.call("next"));
      assertThat(house.pump(Wait.TIMEOUT)).isOne();

      proxy.setMode(Proxy.Mode.FORWARD);

      assertThat(caller.await()).isEqualTo(1);
      assertThat(executions).hasValue(1);
    }
  }

  @Test
  void killedClientsTasksStopUnlessItsSessionIsNamed() throws IOException {
    Path anonymous = Files.createDirectory(directory.resolve("anonymous"));
    Path named = Files.createDirectory(directory.resolve("named"));
    try (RealCluster cluster = new RealCluster(directory, "--lease", "3s")) {
      cluster.startAgent("only", 2);
      List<Program> clients =
          List.of(
              cluster.startProcess(
                  Program.createJavaCommand(
                      HangingClient.class, cluster.getClientTicketFile(), anonymous)),
              cluster.startProcess(
                  Program.createJavaCommand(
                      HangingClient.class, cluster.getClientTicketFile(), named, "nightly")));
      clients.forEach(client -> client.awaitOutput("hanging"));
      List<String> linesBeforeKill = ExecutionLog.create(anonymous, "runs").readLines();

      clients.forEach(Program::close);

      Processes.awaitExit(List.of(Long.parseLong(linesBeforeKill.get(0))));
      Wait.until(
          "the named session's queued task to run",
          () -> ExecutionLog.create(named, "runs").readLines().contains("queued"));
      try (Pumphouse nextClient = cluster.connect(ClusterMode.builder().session("nightly"))) {
        nextClient.awaitAll();
        List<String> results =
            nextClient.pollCompleted().stream().map(task -> (String) task.result()).toList();

        assertThat(results).hasSize(2).endsWith("queued");
        assertThat(results.get(0)).contains("outcome unknown");
        assertThat(nextClient.sessions())
            .allMatch(session -> session.queued() + session.running() == 0);
      }
      assertThat(ExecutionLog.create(anonymous, "runs").readLines())
          .isEqualTo(linesBeforeKill)
          .hasSize(1);
    }
  }
}
