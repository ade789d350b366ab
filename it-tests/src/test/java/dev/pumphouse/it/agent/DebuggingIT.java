package dev.pumphouse.it.agent;

import static dev.pumphouse.it.support.Sessions.awaitState;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.TaskContext;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Debuggers, heap dumps and thread dumps. */
@Execution(ExecutionMode.CONCURRENT)
class DebuggingIT {
  private static final byte[] JDWP_HANDSHAKE = "JDWP-Handshake".getBytes(US_ASCII);

  /** The JVM resumes when its debugger disconnects. */
  private static void attachAndDetach(int port) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      socket.getOutputStream().write(JDWP_HANDSHAKE);
      assertThat(socket.getInputStream().readNBytes(JDWP_HANDSHAKE.length))
          .isEqualTo(JDWP_HANDSHAKE);
      assertThat(socket.getInputStream().read())
          .as("the first byte of the VM_START event")
          .isZero();
    }
  }

  private static int findFreePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  private static void holdLockForever(TaskContext runtime) throws InterruptedException {
    synchronized (DebuggingIT.class) {
      runtime.progress(1, "locked");
      Thread.sleep(Long.MAX_VALUE);
    }
  }

  @Test
  void taskWaitsForADebuggerWhileOthersRun() throws IOException {
    int port = findFreePort();
    try (Pumphouse house = ClusterMode.builder().maxWorkers(2).embedded()) {
      List<String> logLines = new ArrayList<>();
      house.onLog((task, level, message) -> logLines.add(message));
      TaskHandle<Integer> debugged =
          house.submit(runtime -> 1, TaskOptions.defaults().waitForDebugger(port));
      Wait.until(
          "the JVM to listen",
          () -> house.pump() >= 0 && logLines.toString().contains("at address: " + port));
      assertThat(house.submit(runtime -> 2).await()).isEqualTo(2);
      assertThat(debugged.isDone()).isFalse();

      attachAndDetach(port);
      assertThat(debugged.await()).isOne();
    }
  }

  @Test
  void outOfMemoryErrorNamesItsHeapDump(@TempDir Path directory) throws IOException {
    PumphouseBuilder builder =
        ClusterMode.builder()
            .workerHeapMebibytes(16)
            .workerJvmOptions("-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=" + directory);
    try (Pumphouse house = builder.embedded()) {
      TaskHandle<Integer> task = house.submit(runtime -> new long[1 << 24].length);
      house.awaitAll(task);

      try (Stream<Path> dumps = Files.list(directory)) {
        assertThat(task.error().orElseThrow().message())
            .isEqualTo(
                "Java heap space; heap dump on the agent's host: "
                    + dumps.findFirst().orElseThrow());
      }
    }
  }

  @Test
  void commandLineShowsARunningTasksThreadsAndBuild() {
    RealCluster cluster = ClusterMode.getSharedCluster();
    try (Pumphouse house = cluster.connect(ClusterMode.builder().buildLabel("1.4+7"))) {
      TaskHandle<Void> task = house.execute(DebuggingIT::holdLockForever);
      Wait.until("the lock to be held", () -> task.progress() == 1);

      var dump =
          JsonParser.parseString(
                  cluster.runCliCommand("dump", "--json", task.id()).awaitSuccess().readStdout())
              .getAsJsonObject();
      assertThat(dump.get("threads").getAsString())
          .startsWith("\"main\" ")
          .containsPattern("holdLockForever.*\n\t- locked java.lang.Class");
      assertThat(dump.get("build").getAsString()).isEqualTo("1.4+7");
      assertThat(cluster.runCliCommand("dump", task.id()).awaitSuccess().readStdout())
          .startsWith(
              task.id()
                  + " "
                  + task.name()
                  + " on "
                  + dump.get("agent").getAsString()
                  + "\n\n\"main\" ")
          .containsPattern("holdLockForever.*\n\\s+- locked java.lang.Class");

      task.kill();
      awaitState(task, TaskState.KILLED);
      assertThat(
              cluster
                  .runCliCommand("tasks", "--name", "holdLockForever")
                  .awaitSuccess()
                  .readStdout())
          .containsPattern(task.id() + " +KILLED .* 1\\.4\\+7 ");
    }
  }
}
