package dev.pumphouse.agent.host;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pumphouse.agent.process.ClassArchive;
import dev.pumphouse.agent.process.WorkerJvm;
import dev.pumphouse.common.util.ErrorMessages;
import dev.pumphouse.common.util.Truncation;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Checks what every worker needs of its host: space for its files, and a JVM that starts. */
public final class HostProbe {
  private static final int REQUIRED_FREE_BYTES = 1 << 20;
  private static final long JVM_TIMEOUT_SECONDS = 60;
  private static final int MAX_QUOTED_CHARS = 300;

  private HostProbe() {}

  /** Returns why the host cannot start a worker, or an empty string. Blocks. */
  public static String findFailure(HostServices host) {
    Path file = host.workDirectory.resolve("probe");
    String step = "cannot write to " + host.workDirectory.getParent();
    try {
      host.restoreFiles();
      Files.write(file, new byte[REQUIRED_FREE_BYTES]);
      step = "cannot start " + ClassArchive.JAVA_EXECUTABLE;
      runJvm(host, file);
      return "";
    } catch (IOException | InterruptedException | RuntimeException | Error e) {
      // The reason is shown in a table, and some of the JDK's messages have many lines.
      return step + ": " + ErrorMessages.describeError(e).replaceAll("\\s+", " ");
    } finally {
      HostServices.tryDeleteTree(file);
    }
  }

  private static void runJvm(HostServices host, Path outputFile)
      throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(
                ClassArchive.JAVA_EXECUTABLE,
                "-Xmx16m",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-version")
            .redirectErrorStream(true)
            .redirectOutput(outputFile.toFile());
    WorkerJvm.setEnvironment(builder, List.of());
    Process jvm = host.processTrees.startCommand(builder);
    try {
      jvm.getOutputStream().close();
      if (!jvm.waitFor(JVM_TIMEOUT_SECONDS, SECONDS)) {
        throw new IOException("it did not exit within " + JVM_TIMEOUT_SECONDS + "s");
      }
      if (jvm.exitValue() != 0) {
        String output = new String(Files.readAllBytes(outputFile), Charset.defaultCharset());
        throw new IOException(
            "exit code "
                + jvm.exitValue()
                + ": "
                + Truncation.abbreviate(output.strip().replaceAll("\\s+", " "), MAX_QUOTED_CHARS));
      }
    } finally {
      jvm.destroyForcibly();
      host.processTrees.sweepTree(jvm);
    }
  }
}
