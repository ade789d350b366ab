package dev.pumphouse.it.agent;

import static dev.pumphouse.it.agent.TestTasks.awaitError;
import static dev.pumphouse.it.agent.TestTasks.submitPidTask;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Processes;
import dev.pumphouse.task.Action;
import dev.pumphouse.task.TaskContext;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tasks that misuse their standard streams, or crash their JVM. */
class FaultyTaskIT {
  @InEveryClusterMode
  void descriptorOutputIsLoggedAndStdinIsAtEndOfFile(ClusterMode mode) {
    try (Pumphouse house = mode.openSession()) {
      LogCollector log = new LogCollector(house);

      TaskHandle<List<Integer>> task =
          house.submit(
              runtime -> {
                System.out.println("línea");
                new FileOutputStream(FileDescriptor.out).write("\0\1raw\n".getBytes(UTF_8));
                Process child =
                    new ProcessBuilder("sh", "-c", "cat; echo child").inheritIO().start();
                return List.of(
                    child.waitFor(),
                    System.in.read(),
                    new FileInputStream(FileDescriptor.in).read());
              });

      assertThat(task.await()).containsExactly(0, -1, -1);
      assertThat(log.awaitLines(task))
          .containsExactlyInAnyOrder("STDOUT línea", "STDERR \0\1raw", "STDERR child");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void excessiveOutputIsTruncatedAndAChildDoesNotDelayTheResult(boolean raw) {
    try (Pumphouse house = ClusterMode.builder().maxWorkers(1).workerHeapMebibytes(32).embedded()) {
      LogCollector log = new LogCollector(house);

      TaskHandle<Long> task =
          house.submit(
              runtime -> {
                OutputStream out = raw ? new FileOutputStream(FileDescriptor.out) : System.out;
                byte[] megabyte = "x".repeat(1_000_000).getBytes(UTF_8);
                for (int i = 0; i < 500; i++) {
                  out.write(megabyte);
                }
                return new ProcessBuilder("sleep", "600").inheritIO().start().pid();
              });

      List<String> lines = log.awaitLines(task);
      assertThat(lines.stream().filter(line -> line.startsWith("WARN [log cut")).count())
          .isPositive();
      assertThat(lines.stream().mapToLong(String::length).sum()).isLessThan(50_000_000);
      Processes.awaitExit(List.of(task.await()));
    }
  }

  private static int overflowStack(int depth) {
    return depth < 0 ? 0 : 1 + overflowStack(depth + 1);
  }

  private static void fillHeap(TaskContext runtime) {
    for (long key = 0; key >= 0; key++) {
      runtime.workerState().put("key " + key, new byte[10_000]);
    }
  }

  private static void crashNatively() throws ReflectiveOperationException {
    Class<?> unsafe = Class.forName("sun.misc.Unsafe");
    var instance = unsafe.getDeclaredField("theUnsafe");
    instance.setAccessible(true);
    unsafe.getMethod("putAddress", long.class, long.class).invoke(instance.get(null), 0L, 0L);
  }

  @InEveryClusterMode
  void fatalJvmFailureFailsTheTaskWithItsCauseAndRetiresTheWorker(ClusterMode mode) {
    Map<String, Action> faultsByReason =
        Map.of(
            "exited with code 3", runtime -> System.exit(3),
            "OutOfMemoryError", FaultyTaskIT::fillHeap,
            "StackOverflowError", runtime -> overflowStack(0),
            "crashed in native code (SIGSEGV)", runtime -> crashNatively());
    PumphouseBuilder builder =
        ClusterMode.builder().maxWorkers(1).maxTasksPerWorker(100).workerHeapMebibytes(32);
    try (Pumphouse house = mode.openSession(builder)) {
      faultsByReason.forEach(
          (reason, fault) -> {
            TaskHandle<Long> before = submitPidTask(house);
            TaskHandle<?> task = house.execute(fault);
            TaskHandle<Long> after = submitPidTask(house);

            assertThat(awaitError(house, task, TaskState.FAILED).toString()).contains(reason);
            assertThat(after.await()).isNotEqualTo(before.await());
          });
    }
  }

  @Test
  void scriptErrorReportsTheSourcePositionAndBomCrlfAndUnicodeAreAccepted() {
    try (Pumphouse house = ClusterMode.builder().maxWorkers(4).embedded()) {
      TaskHandle<Object> broken =
          house.runScript("\uFEFFimport java.util.*;\r\n\r\nString año = ;\r\n", "broken");
      TaskHandle<Object> windows =
          house.runScript("import java.util.*;\r\n// two\r\nreturn List.of(1, 2);\r\n", "windows");
      TaskHandle<Object> withByteOrderMark = house.runScript("\uFEFFreturn 1;", "marked");
      TaskHandle<Object> accents = house.runScript("var año = \"ñ€😀\"; return año;", "accents");
      TaskHandle<Object> huge = house.runScript(" ".repeat(2 << 20), "huge");

      assertThat(awaitError(house, broken, TaskState.FAILED).message())
          .contains("line 3, column 14");
      assertThat(awaitError(house, huge, TaskState.FAILED).message()).contains("the limit is");
      assertThat(windows.await()).isEqualTo(List.of(1, 2));
      assertThat(withByteOrderMark.await()).isEqualTo(1);
      assertThat(accents.await()).isEqualTo("ñ€😀");
    }
  }
}
