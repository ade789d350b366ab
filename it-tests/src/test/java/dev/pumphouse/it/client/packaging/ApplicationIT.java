package dev.pumphouse.it.client.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Program;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Complete applications, each in its own JVM, whose class path is detected and uploaded
 * automatically.
 */
class ApplicationIT {
  @TempDir Path directory;

  @Test
  void exampleApplicationRunsInSourceFileMode() throws IOException {
    Path main =
        Files.writeString(
            directory.resolve("Main.java"),
            """
            import dev.pumphouse.client.*;
            import dev.pumphouse.task.*;
            import java.util.*;

            public class Main {
              record Size(int pages) implements java.io.Serializable {}

              static class Numbers {
                int last;
                public String next(String prefix) { return prefix + "-" + ++last; }
              }

              static int countPages(String file) { return file.length(); }

              public static void main(String[] args) throws Exception {
                Numbers numbers = new Numbers();
                List<String> files = List.of("a.pdf");
                try (Pumphouse house = Pumphouse.builder().maxWorkers(8).maxTasksPerWorker(20).embedded()) {
                  house.publish("rate", 21);
                  house.registerHandler("nextNumber", numbers, "next");
                  TaskHandle<String> one = house.submit(runtime -> runtime.call(String.class, "nextNumber", "FRA"));
                  TaskHandle<Object> two = house.runScript("return 2 * runtime.getValue(Integer.class, \\"rate\\");", "double");
                  for (Outcome<String, Integer> page : house.map(files, (runtime, file) -> countPages(file))) {
                    System.out.println(page.input() + " " + page.state() + " " + page.resultOrNull() + " " + page.error());
                  }
                  System.out.println(one.await() + " " + two.await());

                  Task<Size> task = runtime -> new Size((Integer) runtime.call("add", 1, 2));
                  List<TaskHandle<Size>> list = new ArrayList<>(List.of(house.submit(task)));
                  house.awaitAll(list);
                  house.awaitAll(one, two, house.execute(runtime -> runtime.log("hello")));
                  System.out.println(list.get(0).result() + " " + house.executor().submit(() -> 6 * 7).get());
                }
              }
            }
            """);

    Program program =
        Program.run(
            directory,
            new ProcessBuilder(
                Program.JAVA,
                Program.C1_ONLY_OPTION,
                "-cp",
                ClassPaths.getApplicationClassPath(),
                main.toString()));

    assertThat(program.readStdout().lines())
        .as(program.readStderr())
        .containsExactly("a.pdf COMPLETED 5 Optional.empty", "FRA-1 42", "Size[pages=3] 42");
    assertThat(program.awaitExitCode()).isZero();
  }

  @Test
  void clientInAStaticFieldStartsOneClusterThatOpensNoPortAndExitsWithTheApplication()
      throws IOException {
    try (Program program =
        Program.start(directory, Program.createJavaCommand(StaticClient.class))) {
      program.awaitOutput("children");
      List<Long> descendantPids = program.listDescendantPids();

      assertThat(program.readStdout().lines()).containsExactly("answer 42", "children 0");
      assertThat(listNetworkSockets(program.getPid())).isEmpty();
      assertThat(descendantPids).isNotEmpty();
      for (long pid : descendantPids) {
        assertThat(listNetworkSockets(pid)).isEmpty();
      }
      assertThat(listNetworkSockets(ClusterMode.getSharedCluster().getCoordinator().getPid()))
          .as("a process that has a port")
          .isNotEmpty();

      program.getProcess().getOutputStream().close();
      assertThat(program.awaitExitCode()).isZero();
      Processes.awaitExit(descendantPids);
    }
  }

  /**
   * Returns the lines of /proc/net that describe the TCP and UDP sockets of process {@code pid}.
   */
  private static List<String> listNetworkSockets(long pid) throws IOException {
    Set<String> descriptorTargets = new HashSet<>();
    File[] descriptors = new File("/proc/" + pid + "/fd").listFiles();
    for (File descriptor : descriptors == null ? new File[0] : descriptors) {
      try {
        descriptorTargets.add(Files.readSymbolicLink(descriptor.toPath()).toString());
      } catch (NoSuchFileException alreadyClosed) {
        // A descriptor that was closed after the listing is not an open socket.
      }
    }
    List<String> sockets = new ArrayList<>();
    for (String table : List.of("tcp", "tcp6", "udp", "udp6")) {
      Path file = Path.of("/proc/net", table);
      if (Files.exists(file)) {
        sockets.addAll(Files.readAllLines(file));
      }
    }
    sockets.removeIf(
        line -> !descriptorTargets.contains("socket:[" + line.strip().split(" +", -1)[9] + "]"));
    return sockets;
  }
}
