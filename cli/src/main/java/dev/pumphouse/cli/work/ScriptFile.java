package dev.pumphouse.cli.work;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.common.util.FileOperations;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads a script from a file, or from standard input for "-". */
public final class ScriptFile {
  private static final int MAX_BYTES = 16 << 20;

  private ScriptFile() {}

  public static String readSource(Path file) {
    try (InputStream in = isStdin(file) ? System.in : Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw new IllegalArgumentException(
            "the script " + getDisplayName(file) + " is larger than 16 MiB");
      }
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw new IllegalArgumentException(
          "the script " + getDisplayName(file) + " is not UTF-8 text: save it as UTF-8", e);
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "cannot read the script " + getDisplayName(file) + ": " + FileOperations.describeError(e),
          e);
    }
  }

  static String getDisplayName(Path file) {
    return isStdin(file) ? "stdin" : file.toString();
  }

  private static boolean isStdin(Path file) {
    return file.toString().equals("-");
  }
}
