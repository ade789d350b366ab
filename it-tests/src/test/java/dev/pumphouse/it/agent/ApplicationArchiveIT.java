package dev.pumphouse.it.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.common.util.FileOwnership;
import dev.pumphouse.it.support.Javac;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An embedding application whose class directory precedes a library of many classes. */
class ApplicationArchiveIT {
  /**
   * Runs a task for each line of input, or a batch whose backlog repays an archive. Each worker
   * logs where it has loaded each class from.
   */
  private static final String APPLICATION =
      """
      import dev.pumphouse.client.Pumphouse;
      import java.nio.file.*;
      import java.util.*;

      public class Main {
        public static void main(String[] args) throws Exception {
          String logOption = "-Xlog:class+load:file=" + args[0] + "/%p.classes";
          try (Pumphouse house =
              Pumphouse.builder().maxWorkers(1).workerJvmOptions(logOption).embedded()) {
            if (args[1].equals("batch")) {
              try (var batch = house.map(Collections.nCopies(999, 0), (r, n) -> describeWorker())) {
                System.out.println(batch.iterator().next().result());
                System.in.read();
              }
            }
            for (Scanner input = new Scanner(System.in); input.hasNextLine(); input.nextLine()) {
              System.out.println(house.submit(runtime -> describeWorker()).await());
            }
          }
        }

        static String describeWorker() throws Exception {
          int earlierCount = Library.initialisedCount;
          Library.initialiseAll();
          Path classes =
              Path.of(Main.class.getProtectionDomain().getCodeSource().getLocation().toURI());
          return String.join(" ", "" + ProcessHandle.current().pid(),
              earlierCount + "-" + Library.initialisedCount,
              new Subclass().getOwner(),
              "" + ClassLoader.getSystemClassLoader().resources("Shadowed.class")
                  .map(url -> url.getProtocol()).toList(),
              "" + Files.isDirectory(classes),
              "" + System.getProperty("java.class.path").contains(classes.toString()));
        }
      }

      class Shadowed {
        String getOwner() { return "application"; }
      }
      """;

  /** The first {@code %s} is a file that says where the static initialiser has run. */
  private static final String LIBRARY =
      """
      import java.nio.file.*;

      class Library {
        static int initialisedCount;
        static {
          try {
            String process = Boolean.getBoolean("pumphouse.worker") ? "worker " : "other ";
            Files.writeString(Path.of("%s"), process, StandardOpenOption.APPEND);
          } catch (java.io.IOException e) {
            throw new AssertionError(e);
          }
        }
        static void initialiseAll() throws Exception {
          for (int index = 0; index < 300; index++) {
            Class.forName("Part" + index);
          }
        }
      }

      class Shadowed {
        String getOwner() { return "library"; }
      }

      class Subclass extends Shadowed {}

      %s
      """;

  private static final String EXPECTED_RESULT = "0-300 application [file, jar] true true";
  private static final String ARCHIVED = "Part299 source: shared objects file";

  @TempDir Path directory;
  private String classPath;

  @Test
  void archiveAndPreloadingChangeNoResultAndSurviveDamage() throws IOException {
    Path initialiserRuns = Files.createFile(directory.resolve("initialiser-runs"));
    buildApplication(initialiserRuns);

    try (Program application = startApplication("batch")) {
      application.awaitOutput(EXPECTED_RESULT);
      Wait.until("the archive", () -> !findCachedFiles("application-.*\\.jsa").isEmpty());
      stopApplication(application);
    }

    try (Program laterRun = startApplication("lines")) {
      assertThat(runTask(laterRun)).contains(ARCHIVED);
      stopApplication(laterRun);
    }

    for (Path jar : findCachedFiles("[0-9a-f]{64}\\.jar")) {
      overwriteSecondHalf(jar);
    }
    try (Program laterRun = startApplication("lines")) {
      assertThat(runTask(laterRun)).contains(ARCHIVED);
      Wait.until("a worker to preload", () -> countWorkersThatLoadedTheLibrary() == 2);
      assertThat(runTask(laterRun)).contains(ARCHIVED);
      for (Path archive : findCachedFiles(".*\\.jsa")) {
        Path damaged = Files.copy(archive, directory.resolve("damaged"));
        overwriteSecondHalf(damaged);
        Files.delete(archive);
        Files.move(damaged, archive);
      }
      Wait.until("a worker with no archive", () -> !runTask(laterRun).contains(ARCHIVED));
      stopApplication(laterRun);
    }
    assertThat(initialiserRuns).content().matches("(worker )+");
  }

  private void buildApplication(Path initialiserRuns) throws IOException {
    String parts =
        IntStream.range(0, 300)
            .mapToObj("class Part%d { static { Library.initialisedCount++; } }\n"::formatted)
            .collect(Collectors.joining());
    Path libraryClasses = directory.resolve("library");
    Javac.compile(
        "-d",
        libraryClasses,
        Files.writeString(
            directory.resolve("Library.java"), LIBRARY.formatted(initialiserRuns, parts)));
    Path jar = directory.resolve("library.jar");
    assertThat(
            ToolProvider.findFirst("jar")
                .orElseThrow()
                .run(System.out, System.err, "cf", "" + jar, "-C", "" + libraryClasses, "."))
        .isZero();
    String pumphouseJars =
        Program.run(directory, Program.createCliCommand("classpath")).readStdout().strip();
    Path classes = directory.resolve("classes");
    classPath = classes + ":" + jar + ":" + pumphouseJars;
    Javac.compile(
        "-Xlint:none",
        "-cp",
        classPath,
        "-d",
        classes,
        Files.writeString(directory.resolve("Main.java"), APPLICATION));
  }

  private Program startApplication(String mode) {
    ProcessBuilder builder =
        new ProcessBuilder(
            Program.JAVA, Program.C1_ONLY_OPTION, "-cp", classPath, "Main", "" + directory, mode);
    builder.environment().put("XDG_CACHE_HOME", directory.resolve("cache").toString());
    return Program.start(directory, builder);
  }

  private void stopApplication(Program application) throws IOException {
    application.getProcess().getOutputStream().close();
    application.awaitSuccess();
    for (Path log : listWorkerLogs()) {
      Files.delete(log);
    }
  }

  /** Checks the task's result, and returns its worker's log of loaded classes. */
  private String runTask(Program application) throws IOException {
    String earlierOutput = application.readStdout();
    application.getProcess().getOutputStream().write("\n".getBytes(UTF_8));
    application.getProcess().getOutputStream().flush();
    Wait.until(
        "a result from " + application,
        () ->
            !application.getProcess().isAlive()
                || application.readStdout().indexOf('\n', earlierOutput.length()) >= 0);
    String[] pidAndResult =
        application.readStdout().substring(earlierOutput.length()).strip().split(" ", 2);
    assertThat(pidAndResult).as(application.readStderr()).endsWith(EXPECTED_RESULT);
    return Files.readString(directory.resolve(pidAndResult[0] + ".classes"));
  }

  private long countWorkersThatLoadedTheLibrary() throws IOException {
    long count = 0;
    for (Path log : listWorkerLogs()) {
      count += Files.readString(log).contains("Part299 ") ? 1 : 0;
    }
    return count;
  }

  private List<Path> listWorkerLogs() throws IOException {
    return FileOwnership.listMatching(directory, "\\d+\\.classes");
  }

  private List<Path> findCachedFiles(String nameRegex) throws IOException {
    try (Stream<Path> files = Files.walk(directory.resolve("cache"))) {
      return files.filter(file -> file.getFileName().toString().matches(nameRegex)).toList();
    } catch (UncheckedIOException renamedDuringTheWalk) {
      return findCachedFiles(nameRegex);
    }
  }

  private static void overwriteSecondHalf(Path file) throws IOException {
    assertThat(file.toFile().setWritable(true)).isTrue();
    try (RandomAccessFile content = new RandomAccessFile(file.toFile(), "rw")) {
      content.seek(content.length() / 2);
      content.write(new byte[(int) (content.length() / 2)]);
    }
  }
}
