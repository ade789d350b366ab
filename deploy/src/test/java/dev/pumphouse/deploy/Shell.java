package dev.pumphouse.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Runs programs as on a host that has a JDK and nothing of this build's environment. */
final class Shell {
  private Shell() {}

  static ProcessBuilder buildCommand(Path directory, Object... arguments) {
    ProcessBuilder builder =
        new ProcessBuilder(Arrays.stream(arguments).map(Object::toString).toList())
            .directory(directory.toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    Map<String, String> environment = builder.environment();
    environment.clear();
    environment.put("PATH", "/usr/bin:/bin");
    environment.put("HOME", directory.toString());
    environment.put("JAVA_HOME", System.getProperty("java.home"));
    environment.put("PUMPHOUSE_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
    return builder;
  }

  /** Runs the command, asserts that its exit code is 0, and returns its standard output. */
  @CanIgnoreReturnValue
  static String run(Path directory, Object... arguments) throws IOException, InterruptedException {
    Path output = Files.createTempFile(directory, "shell", ".out");
    Process process = buildCommand(directory, arguments).redirectOutput(output.toFile()).start();
    try {
      process.getOutputStream().close();
      assertThat(process.waitFor()).as("exit code of %s", List.of(arguments)).isZero();
      return Files.readString(output);
    } finally {
      process.destroyForcibly();
    }
  }
}
