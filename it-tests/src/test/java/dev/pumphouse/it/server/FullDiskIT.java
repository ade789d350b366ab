package dev.pumphouse.it.server;

import static dev.pumphouse.it.server.Servers.assertFailsInOneLine;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Prerequisites;
import dev.pumphouse.it.support.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Backup and restore onto a small tmpfs, which is mounted in a private mount namespace. */
class FullDiskIT {
  private static final int VALUE_BYTES = 6 << 20;

  @TempDir static Path source;
  @TempDir Path directory;

  @BeforeAll
  static void createStore() {
    ProcessBuilder probe =
        new ProcessBuilder(
            "sh", "-c", "unshare -rm mount -t tmpfs tmpfs \"$0\"", source.toString());
    boolean canMount = Program.run(source, probe).awaitExitCode() == 0;
    Prerequisites.assumeAvailable(canMount, "FullDiskIT cannot mount a tmpfs in a new namespace");
    try (Pumphouse house =
        Servers.createBuilderWithoutCode().session("kept").dataFolder(source).embedded()) {
      house.publish("value", new byte[VALUE_BYTES]);
      house.runCommand("true").await();
    }
  }

  /** In {@code script}, "$@" is the pumphouse command and disk/ is the tmpfs. */
  private Program runWithDisk(int diskKibibytes, String script) throws IOException {
    Files.createDirectory(directory.resolve("disk"));
    ProcessBuilder builder = Program.createCliCommand().directory(directory.toFile());
    builder.environment().put("SOURCE", source.toString());
    String mount = "mount -t tmpfs -o size=" + diskKibibytes + "k tmpfs disk\n";
    builder.command().addAll(0, List.of("unshare", "-rm", "sh", "-ec", mount + script, "sh"));
    return Program.run(directory, builder);
  }

  @Test
  void backupThatFitsOnlyOnceRestoresFromAReadOnlyMount() throws IOException {
    Program program =
        runWithDisk(
            VALUE_BYTES * 3 / 2 / 1024,
            """
            "$@" backup --data "$SOURCE" disk/copy
            mount -o remount,bind,ro disk
            "$@" restore --data restored disk/copy
            """);

    program.awaitSuccess();
    Path restored = directory.resolve("restored");
    try (Pumphouse house = ClusterMode.builder().session("kept").dataFolder(restored).embedded()) {
      assertThat(house.submit(runtime -> runtime.getValue(byte[].class, "value").length).await())
          .isEqualTo(VALUE_BYTES);
      assertThat(restored.resolve("pumphouse.db-wal")).exists();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "64,   backup --data $SOURCE disk/new/copy",
    "4096, backup --data $SOURCE disk/new/copy",
    "6144, backup --data $SOURCE disk/new/copy",
    "6144, restore --data disk/new/copy $SOURCE"
  })
  void copyThatDoesNotFitFailsAndLeavesNoFiles(int diskKibibytes, String arguments)
      throws IOException {
    Program program = runWithDisk(diskKibibytes, "trap 'ls -A disk' EXIT; \"$@\" " + arguments);

    assertFailsInOneLine(program, "disk is full");
    assertThat(program.readStdout()).isEmpty();
  }
}
