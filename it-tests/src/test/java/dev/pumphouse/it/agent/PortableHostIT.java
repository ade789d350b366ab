package dev.pumphouse.it.agent;

import static dev.pumphouse.it.agent.TestTasks.awaitPids;
import static dev.pumphouse.it.agent.TestTasks.blockForever;
import static dev.pumphouse.it.agent.TestTasks.getPid;
import static dev.pumphouse.it.agent.TestTasks.recordPid;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Program;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs an embedded cluster on the code for systems other than Linux. The application has another
 * {@code os.name}, and no program on its PATH.
 */
class PortableHostIT {
  static final class Application {
    private Application() {}

    public static void main(String[] args) throws Exception {
      Path directory = Path.of(args[0]);
      try (Pumphouse house =
          Pumphouse.builder()
              .classPath(
                  List.of(
                      ClassPaths.getCodeLocation(Application.class),
                      ClassPaths.getCodeLocation(Pumphouse.class)))
              .maxWorkers(1)
              .maxTasksPerWorker(100)
              .workerJvmOptions("-Xlog:gc")
              .embedded()) {
        var unused = house.onLog((task, level, text) -> System.out.println("log: " + text));
        long firstPid = house.submit(runtime -> getPid()).await();
        System.out.println("stdin: " + house.submit(runtime -> useDescriptors()).await());

        house.publish("large", new byte[1 << 20]);
        byte[] large =
            house
                .submit(
                    runtime -> {
                      Thread.currentThread().interrupt();
                      return runtime.getValue(byte[].class, "large");
                    })
                .await();
        System.out.println("interrupted: " + large.length);
        System.out.println("reused: " + (house.submit(runtime -> getPid()).await() == firstPid));

        TaskHandle<Void> stuck =
            house.execute(
                runtime -> Thread.sleep(Long.MAX_VALUE),
                TaskOptions.defaults().timeout(Duration.ofMillis(100)));
        TaskHandle<Void> crashed = house.execute(runtime -> Runtime.getRuntime().halt(7));
        house.awaitAll(stuck, crashed);
        System.out.println(stuck.state() + " " + crashed.error().orElseThrow());
        System.out.println(house.runCommand("/bin/echo", "command output").await().stdout());
        house
            .runScript(
                "System.out.print(\"script output\");",
                "print",
                TaskOptions.defaults(),
                (stderr, offset, data) ->
                    System.out.println("streamed: " + new String(data, UTF_8)))
            .await();
        house.pump();
        System.out.println("all ended");

        house
            .execute(
                runtime -> {
                  recordPid(directory.resolve("started"));
                  blockForever();
                })
            .await();
      }
    }

    private static int useDescriptors() throws Exception {
      new FileOutputStream(FileDescriptor.out).write("native output\n".getBytes(UTF_8));
      new ProcessBuilder("/bin/echo", "child output").inheritIO().start().waitFor();
      return new FileInputStream(FileDescriptor.in).read();
    }
  }

  @Test
  void embeddedClusterRunsWithTheJdkAlone(@TempDir Path directory) throws IOException {
    ProcessBuilder command = Program.createJavaCommand(Application.class, directory);
    // With "Mac" in the name, the JDK would load socket classes that its Linux build lacks.
    command.command().addAll(1, List.of("-Dos.name=OS X", "-Djava.io.tmpdir=" + directory));
    command.environment().put("PATH", directory.toString());
    List<Long> workerPids;
    try (Program application = Program.start(directory, command)) {
      application.awaitOutput("all ended");
      workerPids = awaitPids(directory.resolve("started"), 1);

      assertThat(Processes.readCommandLine(workerPids.get(0))).doesNotContain("/proc/self/fd");
      assertThat(application.readStdout())
          .contains("Using Serial", "log: native output", "log: child output", "stdin: -1")
          .contains("interrupted: 1048576", "reused: true", "TIMED_OUT", "exited with code 7")
          .contains("command output", "streamed: script output");
    }
    Processes.awaitExit(workerPids);
  }
}
