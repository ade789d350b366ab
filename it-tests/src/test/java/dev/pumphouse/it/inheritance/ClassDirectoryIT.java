package dev.pumphouse.it.inheritance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Javac;
import dev.pumphouse.it.support.Program;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is uploaded from a class directory, and how a worker finds it. */
class ClassDirectoryIT {
  @TempDir Path directory;

  @Test
  void dataDirectoryInsideAClassDirectoryIsNotUploaded() throws IOException {
    Files.writeString(directory.resolve("resource.txt"), "text");
    String listFiles =
        """
        import java.nio.file.*;
        Path root = Path.of(ClassLoader.getSystemResource("resource.txt").toURI()).getParent();
        return Files.walk(root).filter(Files::isRegularFile).map(file -> "" + file.getFileName())
            .filter(name -> !name.equals("agent.id")).toList();
        """;
    PumphouseBuilder builder = Pumphouse.builder().classPath(List.of(directory));
    // The "." also checks that a data directory need not have a normalised path.
    try (Pumphouse first =
        builder.maxTasksPerWorker(9).dataFolder(directory.resolve("./data")).embedded()) {
      assertThat(first.runScript(listFiles, "list").await()).isEqualTo(List.of("resource.txt"));

      try (Pumphouse second = Pumphouse.builder().classPath(List.of(directory)).embedded()) {
        assertThat(second.runScript(listFiles, "list").await()).isEqualTo(List.of("resource.txt"));
      }
    }
  }

  @Test
  void pathKeepsItsBytesInAWorkerWithAnotherLocale() throws IOException {
    Path file = Files.writeString(Path.of(URI.create(directory.toUri() + "caf%C3%A9")), "text");
    for (String locale : List.of("C", "C.UTF-8")) {
      try (Pumphouse house = ClusterMode.builder().workerEnvironment("LC_ALL", locale).embedded()) {
        assertThat(house.submit(runtime -> List.of(Files.readString(file), file)).await())
            .isEqualTo(List.of("text", file));
      }
    }
  }

  @Test
  void resourceWithAnAccentIsFoundInAnyLocale() throws IOException {
    Path classes = Files.createDirectory(directory.resolve("classes"));
    Files.writeString(Path.of(URI.create(classes.toUri() + "caf%C3%A9")), "text");
    Path script =
        Files.writeString(
            directory.resolve("script"),
            "return ClassLoader.getSystemResource(\"caf\\u00e9\") != null;");
    ProcessBuilder run =
        Program.createCliCommand("run", "--classpath", classes, "-e", "LC_ALL=C", script);
    run.environment().put("LC_ALL", "C.UTF-8");

    assertThat(Program.run(directory, run).readStdout()).isEqualTo("true\n");
  }

  @Test
  void sessionDoesNotOpenOnAnotherBuildThanTheRunningOne() throws IOException {
    Path source =
        Files.writeString(
            directory.resolve("Main.java"),
            """
            import java.nio.file.*;
            public class Main {
              public static void main(String[] arguments) throws Exception {
                Files.delete(Path.of("current"));
                Files.createSymbolicLink(Path.of("current"), Path.of("two"));
                dev.pumphouse.client.Pumphouse.builder().embedded().close();
              }
            }
            """);
    String libraries = Program.ROOT.resolve("cli/target/dist/lib") + "/*";
    for (String release : List.of("one", "two")) {
      Javac.compile(
          "-cp",
          ClassPaths.getCodeLocation(Pumphouse.class),
          "-d",
          directory.resolve(release),
          source);
    }
    Files.createSymbolicLink(directory.resolve("current"), Path.of("one"));
    ProcessBuilder java =
        new ProcessBuilder(
            Program.JAVA,
            Program.C1_ONLY_OPTION,
            "-cp",
            "current" + File.pathSeparator + libraries,
            "Main");

    assertThat(Program.run(directory, java.directory(directory.toFile())).readStderr())
        .contains("one, which has been replaced on the class path");
  }
}
