package dev.pumphouse.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(180)
class ArchiveIT {
  private static final String VERSION = System.getProperty("pumphouse.version");

  @TempDir static Path directory;
  private static Path launcher;

  @BeforeAll
  static void unpackUnderAPathWithSpaces() throws Exception {
    Path installDirectory = Files.createDirectory(directory.resolve("my  tools"));
    Shell.run(
        directory, "tar", "-xzf", System.getProperty("pumphouse.archive"), "-C", installDirectory);
    launcher = installDirectory.resolve("pumphouse-" + VERSION + "/bin/pumphouse");
  }

  @Test
  void runsFromWhereItWasUnpacked() throws Exception {
    assertThat(Shell.run(directory, launcher, "--version")).startsWith("pumphouse " + VERSION);
  }

  @Test
  void runsAScriptThroughAChainOfSymlinks() throws Exception {
    Path bin = Files.createDirectory(directory.resolve("local bin"));
    Path relative = Files.createSymbolicLink(bin.resolve("pumphouse"), bin.relativize(launcher));
    Path absolute = Files.createSymbolicLink(directory.resolve("ph"), relative);
    Files.writeString(directory.resolve("the answer.java"), "return 6 * 7;");

    assertThat(Shell.run(directory, absolute, "run", "the answer.java")).isEqualTo("42\n");
  }
}
