package dev.pumphouse.client.internal.code;

import static java.util.stream.Collectors.toSet;

import dev.pumphouse.common.util.FileOwnership;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.LocalDateTime;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * Packs class directories as jars. Equal contents give equal bytes, whatever their files' times.
 */
final class Jars {
  private static final int MAX_FILES = 200_000;
  private static final long MAX_BYTES = 2L << 30;
  private static final LocalDateTime ENTRY_TIME = LocalDateTime.of(2000, 1, 1, 0, 0);

  /** An agent's copy of uploaded code, in a directory of release 0.1.0, which has no marker. */
  private static final Pattern CACHED_JAR = Pattern.compile("[0-9a-f]{64}\\.jar");

  private Jars() {}

  /**
   * The location's own file if that is a plain jar; otherwise a new jar in {@code
   * temporaryDirectory}.
   *
   * @param allLocations every location that is shipped. A jar is packed without those that are
   *     nested in it
   */
  static Path toJar(CodeLocation location, List<CodeLocation> allLocations, Path temporaryDirectory)
      throws IOException {
    Path file = location.file();
    List<String> nestedNames =
        allLocations.stream()
            .filter(other -> other.file().equals(file) && !other.nestedName().isEmpty())
            .map(CodeLocation::nestedName)
            .toList();
    if (nestedNames.isEmpty() && !Files.isDirectory(file)) {
      return file;
    }
    Path jar = Files.createTempFile(temporaryDirectory, "code", ".jar");
    if (nestedNames.isEmpty()) {
      writeJar(listFiles(file, Set.of(temporaryDirectory)), jar);
      return jar;
    }
    try (FileSystem outer = FileSystems.newFileSystem(file)) {
      Path root = outer.getPath("/");
      Path nested = root.resolve(location.nestedName());
      if (location.nestedName().isEmpty()) {
        writeJar(listFiles(root, nestedNames.stream().map(root::resolve).collect(toSet())), jar);
      } else if (Files.isDirectory(nested)) {
        Map<String, Path> files = listFiles(nested, Set.of());
        // Spring Boot defines the packages of a nested directory from the outer jar's manifest.
        if (Files.exists(root.resolve(JarFile.MANIFEST_NAME))) {
          files.putIfAbsent(JarFile.MANIFEST_NAME, root.resolve(JarFile.MANIFEST_NAME));
        }
        writeJar(files, jar);
      } else {
        Files.copy(nested, jar, StandardCopyOption.REPLACE_EXISTING);
      }
    }
    return jar;
  }

  private static void writeJar(Map<String, Path> files, Path jar) throws IOException {
    try (ZipOutputStream out =
        new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(jar)))) {
      out.setLevel(Deflater.NO_COMPRESSION); // Each fresh worker would have to inflate it.
      for (Map.Entry<String, Path> file : files.entrySet()) {
        ZipEntry entry = new ZipEntry(file.getKey());
        entry.setTimeLocal(ENTRY_TIME);
        out.putNextEntry(entry);
        if (!entry.isDirectory()) {
          Files.copy(file.getValue(), out);
        }
      }
    }
  }

  /**
   * The files below {@code directory}, by resource name, less the {@code excluded} trees. With "-cp
   * ." they are more than classes, so hidden files, which often hold secrets, are left out too.
   */
  static Map<String, Path> listFiles(Path directory, Set<Path> excluded) throws IOException {
    Map<String, Path> files = new TreeMap<>();
    Files.walkFileTree(
        directory,
        EnumSet.of(FileVisitOption.FOLLOW_LINKS),
        Integer.MAX_VALUE,
        new SimpleFileVisitor<>() {
          private long bytes;

          @Override
          public FileVisitResult preVisitDirectory(Path path, BasicFileAttributes attributes)
              throws IOException {
            if (path.equals(directory)) {
              return FileVisitResult.CONTINUE;
            }
            // A data directory holds code of earlier runs, and the options of running workers.
            return isExcluded(path) || FileOwnership.hasMarker(path)
                ? FileVisitResult.SKIP_SUBTREE
                : addEntry(path, "/", 0);
          }

          @Override
          public FileVisitResult visitFile(Path path, BasicFileAttributes attributes)
              throws IOException {
            boolean shipped =
                attributes.isRegularFile()
                    && !isExcluded(path)
                    && !isPumphouseFile(path)
                    && Files.isReadable(path);
            return shipped ? addEntry(path, "", attributes.size()) : FileVisitResult.CONTINUE;
          }

          private boolean isExcluded(Path path) {
            return excluded.contains(path) || path.getFileName().toString().startsWith(".");
          }

          @Override
          public FileVisitResult visitFileFailed(Path path, IOException unreadable) {
            return FileVisitResult.CONTINUE;
          }

          private FileVisitResult addEntry(Path path, String suffix, long size) throws IOException {
            files.put(
                directory.relativize(path).toString().replace(File.separatorChar, '/') + suffix,
                path);
            bytes += size;
            if (files.size() > MAX_FILES || bytes > MAX_BYTES) {
              throw new IOException(
                  "the class directory "
                      + directory
                      + " has more than "
                      + MAX_FILES
                      + " files or 2 GiB: name the code with classPath(...)");
            }
            return FileVisitResult.CONTINUE;
          }
        });
    return files;
  }

  /** Secrets must not be uploaded, and opening a file that this JVM has locked would unlock it. */
  private static boolean isPumphouseFile(Path file) throws IOException {
    return isReservedName(file)
        || (Files.isSymbolicLink(file) && isReservedName(file.toRealPath()));
  }

  private static boolean isReservedName(Path file) {
    String name = file.getFileName().toString();
    return name.endsWith(".ticket")
        || name.startsWith("pumphouse.db")
        || CACHED_JAR.matcher(name).matches()
        || name.equals("coordinator.lock")
        || name.equals("agent.lock");
  }
}
