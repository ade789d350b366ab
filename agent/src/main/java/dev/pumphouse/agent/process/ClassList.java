package dev.pumphouse.agent.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pumphouse.common.util.FileOperations;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * The files that {@code -XX:DumpLoadedClassList} writes and {@code -Xshare:dump} reads. A line is a
 * class's internal name or, after "@", a lambda or a method handle's form.
 */
public final class ClassList {
  /** The classes in the JDK's default archive. */
  public static final Path OF_JDK = Path.of(System.getProperty("java.home"), "lib", "classlist");

  private static final int MAX_BYTES = 16 << 20;

  private ClassList() {}

  /**
   * Returns the lines in order, in a form that can be merged with those of other JVMs: without ids,
   * the classes of custom loaders, or a last line that a kill has cut. Empty if there is no file.
   */
  public static Set<String> readLines(Path file) throws IOException {
    Set<String> lines = new LinkedHashSet<>();
    try (InputStream in = Files.newInputStream(file)) {
      String text = new String(in.readNBytes(MAX_BYTES), ISO_8859_1);
      for (String line : text.substring(0, text.lastIndexOf('\n') + 1).lines().toList()) {
        int idIndex = line.indexOf(" id: ");
        if (!line.isEmpty() && !line.startsWith("#") && !line.contains(" source: ")) {
          lines.add(idIndex < 0 ? line : line.substring(0, idIndex));
        }
      }
    } catch (NoSuchFileException e) {
      // Nothing has been recorded.
    }
    return lines;
  }

  public static void writeLines(Path file, Set<String> lines) throws IOException {
    FileOperations.replaceAtomically(file, partial -> Files.write(partial, lines, ISO_8859_1));
  }

  public static boolean isClassName(String line) {
    return !line.startsWith("@");
  }
}
