package dev.pumphouse.cli;

import dev.pumphouse.common.util.ByteText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** The command line as {@link ByteText}. The JVM replaces the bytes that it cannot decode. */
final class RawArguments {
  private RawArguments() {}

  /** Returns {@code decoded}, which {@code main} was given, with the original bytes. */
  static String[] recover(String[] decoded) {
    if (ByteText.isAscii(String.join("", decoded))) {
      return decoded;
    }
    List<String> commandLine;
    try {
      commandLine = ByteText.decodeAll(Files.readAllBytes(Path.of("/proc/self/cmdline")));
    } catch (IOException noProcFileSystem) {
      commandLine = List.of();
    }
    List<String> tail =
        commandLine.subList(Math.max(0, commandLine.size() - decoded.length), commandLine.size());
    // The two differ if the arguments came from an argument file of the java command.
    if (tail.stream().map(RawArguments::decodeAsJvm).toList().equals(Arrays.asList(decoded))) {
      return tail.toArray(String[]::new);
    }
    if (String.join("", decoded).indexOf('\uFFFD') >= 0) {
      throw new IllegalArgumentException(
          "an argument has bytes that the locale cannot decode, and /proc/self/cmdline lacks them");
    }
    return decoded;
  }

  /** Converts the name of a file that this process opens, perhaps through an API for strings. */
  static Path toLocalPath(String argument) {
    if (!ByteText.isAscii(argument)
        && !Arrays.equals(
            decodeAsJvm(argument).getBytes(ByteText.NATIVE_CHARSET), ByteText.encode(argument))) {
      throw new IllegalArgumentException(
          "the file name %s is not valid %s, which Java requires: rename it or use a symbolic link"
              .formatted(ByteText.toPrintable(argument), ByteText.NATIVE_CHARSET));
    }
    return ByteText.toPath(argument);
  }

  private static String decodeAsJvm(String argument) {
    return new String(ByteText.encode(argument), ByteText.NATIVE_CHARSET);
  }
}
