package dev.pumphouse.cli;

import dev.pumphouse.agent.process.ClassArchive;
import dev.pumphouse.agent.process.ProcessTrees;
import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.common.util.Threads;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
    name = "tune",
    description =
        "Make every command of this installation start faster and take less memory, through a"
            + " class-data archive for this JDK. Run it again after upgrading either.")
final class TuneCommand implements Callable<Integer> {
  @Override
  public Integer call() throws IOException, URISyntaxException {
    Path jar = Path.of(Main.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    Path home = jar.resolveSibling("..").normalize();
    Path archive = home.resolve("pumphouse.jsa");
    if (!Files.isWritable(home)) {
      throw new IOException("tune must be run by a user who can write to " + home);
    }
    Path tempDirectory = Files.createTempDirectory("pumphouse-tune");
    try (ProcessTrees trees = ProcessTrees.create(tempDirectory)) {
      List<String> options = List.of("--class-path=" + System.getProperty("java.class.path"));
      ClassArchive creator =
          new ClassArchive(options, tempDirectory, trees, /* lowPriority= */ false);
      creator.createArchive(
          archive, creator.recordClasses(CdsTrainingRun.class, tempDirectory.toString()));
    } finally {
      FileOperations.deleteTree(tempDirectory);
    }
    System.out.println("Wrote " + archive);
    return ExitCode.OK;
  }

  /**
   * Runs a cluster on loopback and the usual commands in one JVM, so that their classes are loaded.
   */
  static final class CdsTrainingRun {
    private CdsTrainingRun() {}

    public static void main(String[] args) throws IOException, InterruptedException {
      Path tempDirectory = Path.of(args[0]);
      Path coordinatorDirectory = tempDirectory.resolve("coordinator");
      Threads.start(
          "coordinator",
          () ->
              runCommand("coordinator", "--data", coordinatorDirectory, "--listen", "127.0.0.1:0"));
      Threads.start(
          "agent",
          () ->
              runCommand(
                  "agent",
                  "--data",
                  tempDirectory.resolve("agent"),
                  "--ticket",
                  coordinatorDirectory.resolve("agent.ticket"),
                  "--wait",
                  "1m"));
      Path ticket = coordinatorDirectory.resolve("client.ticket");
      while (Files.notExists(ticket)) {
        Thread.sleep(20);
      }
      Path inputFile = Files.writeString(tempDirectory.resolve("lines"), "-version\n");
      String java = ClassArchive.JAVA_EXECUTABLE;
      runCommand("map", "--ticket", ticket, "--input", inputFile, "--", java, "{}");
      runCommand("exec", "--", java, "-version");
      for (String command : List.of("status", "tasks", "schedules")) {
        runCommand(command, "--ticket", ticket);
        runCommand(command, "--ticket", ticket, "--json");
      }
      Runtime.getRuntime().halt(ExitCode.OK);
    }

    private static void runCommand(Object... arguments) {
      int exitCode =
          Main.createFullParser()
              .execute(Arrays.stream(arguments).map(Object::toString).toArray(String[]::new));
      if (exitCode != ExitCode.OK) {
        Runtime.getRuntime().halt(exitCode);
      }
    }
  }
}
