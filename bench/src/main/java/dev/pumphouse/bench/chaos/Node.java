package dev.pumphouse.bench.chaos;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pumphouse.bench.harness.Testbed;
import dev.pumphouse.testkit.Proxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A coordinator, an agent or the client: a command that is started again when it is killed. */
final class Node {
  /** A proxy for each server that this node connects to. */
  final List<Proxy> links;

  final Path logFile;
  private final Testbed testbed;
  private final ProcessBuilder command;
  private Process process;
  private long logStartOffset;

  Node(Testbed testbed, ProcessBuilder command, List<Proxy> links, Path logFile)
      throws IOException {
    this.testbed = testbed;
    this.command = command;
    this.links = links;
    this.logFile = logFile;
    process = testbed.startProcess(command, logFile);
  }

  Process getProcess() {
    return process;
  }

  void killAndRestart() throws IOException, InterruptedException {
    process.destroyForcibly().waitFor();
    logStartOffset = Files.size(logFile);
    process = testbed.startProcess(command, logFile);
  }

  /** Whether the current process has printed {@code text}. */
  boolean hasLogged(String text) throws IOException {
    return Files.readString(logFile, ISO_8859_1).indexOf(text, (int) logStartOffset) >= 0;
  }

  @Override
  public String toString() {
    return logFile.getFileName().toString().replace(".log", "");
  }
}
