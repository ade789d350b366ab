package dev.pumphouse.it.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An agent on a single core, where the compilers' threads take CPU time from the task's. */
class JitPolicyIT {
  private enum Workload {
    LARGE_LIBRARY,
    HOT_LOOP,
    NONE
  }

  private static final class Tasks {
    /** Every workload has this one function. The result says whether the JVM has only C1. */
    static TaskHandle<Boolean> submit(Pumphouse house, Workload workload) {
      return house.submit(
          runtime -> {
            if (workload == Workload.LARGE_LIBRARY) {
              compileSource(runtime.scratch());
            } else if (workload == Workload.HOT_LOOP) {
              runtime.progress(0, "" + hashIntegers());
            }
            return hasOnlyC1();
          });
    }

    static TaskHandle<Boolean> submitOtherFunction(Pumphouse house) {
      return house.submit(runtime -> hasOnlyC1());
    }

    static boolean hasOnlyC1() {
      return ManagementFactory.getRuntimeMXBean()
          .getInputArguments()
          .contains("-XX:TieredStopAtLevel=1");
    }

    static void compileSource(Path directory) throws IOException {
      String source =
          Files.writeString(directory.resolve("A.java"), "record A(int b) {}").toString();
      for (int round = 0; round < 2; round++) {
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, "-cp", "", source) != 0) {
          throw new IOException(source + " does not compile");
        }
      }
    }

    static long hashIntegers() {
      long hash = 0;
      for (long index = 0; index < 1_000_000_000; index++) {
        hash = 31 * hash + index;
      }
      return hash;
    }
  }

  @TempDir Path directory;

  @Test
  void policyIsMeasuredRememberedOverriddenAndRevised() throws IOException {
    try (RealCluster cluster = new RealCluster(directory)) {
      Program agent = cluster.startAgent("one", 1);
      restrictToOneCore(agent);
      try (Pumphouse house = cluster.connect(ClusterMode.builder())) {
        Wait.until(
            "C1 alone",
            () -> {
              assertThat(Tasks.submit(house, Workload.LARGE_LIBRARY).await()).isFalse();
              return Tasks.submit(house, Workload.NONE).await();
            });
        assertThat(Tasks.submitOtherFunction(house).await()).isFalse();
      }
      agent.sendSignal("TERM");
      agent.awaitExitCode();
      cluster.startAgent("one", 1);

      try (Pumphouse house =
          cluster.connect(ClusterMode.builder().workerJvmOptions("-XX:+TieredCompilation"))) {
        assertJit(cluster, house, false, "compilers as the session's JVM options set them");
      }
      try (Pumphouse house = cluster.connect(ClusterMode.builder().maxTasksPerWorker(1000))) {
        assertJit(cluster, house, true, "C1 only");
        Wait.until("C2 again", () -> !Tasks.submit(house, Workload.HOT_LOOP).await());
        assertJit(cluster, house, false, "again, since the workload changed or ran long");
      }
    }
  }

  private static void assertJit(
      RealCluster cluster, Pumphouse house, boolean expectedOnlyC1, String expectedText) {
    TaskHandle<Boolean> task = Tasks.submit(house, Workload.NONE);
    assertThat(task.await()).isEqualTo(expectedOnlyC1);
    assertThat(cluster.runCliCommand("why", task.id()).readStdout()).contains(expectedText);
  }

  private void restrictToOneCore(Program agent) throws IOException {
    String firstCore =
        Files.readString(Path.of("/proc/self/status"))
            .replaceFirst("(?s).*Cpus_allowed_list:\\s*(\\d+).*", "$1");
    // taskset fails if one of the threads that it has listed ends meanwhile.
    ProcessBuilder taskset = new ProcessBuilder("taskset", "-acp", firstCore, "" + agent.getPid());
    Wait.until("taskset to succeed", () -> Program.run(directory, taskset).awaitExitCode() == 0);
  }
}
