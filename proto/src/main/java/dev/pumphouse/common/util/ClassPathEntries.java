package dev.pumphouse.common.util;

import java.io.File;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Resolves class path entries as the java command does. */
public final class ClassPathEntries {
  private ClassPathEntries() {}

  /**
   * Splits a value such as java.class.path. An empty element denotes the working directory. Skips
   * an element that is not a path, as an unmatched "lib/*" is not on Windows.
   */
  public static List<Path> splitPaths(FileSystem fileSystem, String pathList) {
    List<Path> paths = new ArrayList<>();
    for (String element : pathList.split(fileSystem.getSeparator().equals("/") ? ":" : ";", -1)) {
      try {
        paths.add(fileSystem.getPath(element));
      } catch (InvalidPathException e) {
        // The JVM loads nothing from it either.
      }
    }
    return paths;
  }

  /**
   * Returns the real path of {@code entry}. If its last element is "*", returns the jars in that
   * directory instead, sorted by name.
   *
   * @throws NoSuchFileException if the file or directory does not exist
   */
  public static List<Path> expandEntry(Path baseDirectory, String entry) throws IOException {
    if (!entry.equals("*") && !entry.endsWith("/*") && !entry.endsWith(File.separator + "*")) {
      return List.of(baseDirectory.resolve(entry).toRealPath());
    }
    Path directory = baseDirectory.resolve(entry.substring(0, entry.length() - 1)).toRealPath();
    try (Stream<Path> files = Files.list(directory)) {
      return files
          .filter(file -> file.toString().endsWith(".jar") || file.toString().endsWith(".JAR"))
          .sorted()
          .toList();
    }
  }

  /**
   * Returns why a JVM cannot load classes and resources from jars below {@code directory}, if so.
   */
  public static Optional<String> findUnsupportedName(Path directory) {
    String name = directory.toAbsolutePath() + File.separator;
    if (name.contains(File.pathSeparator)) {
      return Optional.of("a class path cannot contain \"" + File.pathSeparator + "\"");
    }
    if (name.contains("!" + File.separator)) {
      return Optional.of("the URL of a jar cannot have a directory name that ends with \"!\"");
    }
    return Runtime.version().feature() < 20
            && name.codePoints().anyMatch(Character::isSupplementaryCodePoint)
        ? Optional.of("before JDK 20 the URL of a jar cannot have a character above U+FFFF")
        : Optional.empty();
  }
}
