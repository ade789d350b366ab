package dev.pumphouse.it.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.support.Prerequisites;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.Wait;
import java.nio.file.Files;
import java.nio.file.Path;

/** A virtual X display, for one test. */
final class Xvfb implements AutoCloseable {
  private static final Path SERVER = Path.of("/usr/bin/Xvfb");
  private static final Path TOOLKIT =
      Path.of(System.getProperty("java.home"), "lib", "libawt_xawt.so");

  private final Program server;

  /** Skips the test if Xvfb is not installed, or fails it in CI. */
  Xvfb(Path directory) {
    boolean available = Files.isExecutable(SERVER) && Files.exists(TOOLKIT);
    Prerequisites.assumeAvailable(
        available,
        "this test needs Xvfb and a Java that is not headless (Debian: xvfb, openjdk-17-jre)");
    server =
        Program.start(
            directory,
            new ProcessBuilder(
                SERVER.toString(),
                "-displayfd",
                "1",
                "-nolisten",
                "tcp",
                "-screen",
                "0",
                "1024x768x24"));
    Wait.until(
        "Xvfb to print its display number",
        () -> server.readStdout().endsWith("\n") || !server.getProcess().isAlive());
    assertThat(server.readStdout()).as(server.readStderr()).isNotBlank();
  }

  String getDisplayName() {
    return ":" + server.readStdout().strip();
  }

  /** Sends SIGTERM, so that the server removes its socket. */
  @Override
  public void close() {
    server.getProcess().destroy();
    server.awaitExitCode();
  }
}
