package dev.pumphouse.agent.code;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.common.util.ByteText;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.common.util.Sha256;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.CodeEntry;
import dev.pumphouse.proto.WorkerProfile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives uploaded jars the form that they have in the application: a class directory is a directory
 * again, and an automatic module has its file name. Thread-safe.
 */
public final class CodeLayout {
  /** The key of the class path among the options that {@link #arrangePaths} returns. */
  public static final String CLASS_PATH = "";

  private static final Logger LOG = LoggerFactory.getLogger(CodeLayout.class);
  private static final String MODULE_PATH = "--module-path=";
  private static final Duration UNUSED_RETENTION = Duration.ofHours(1);

  private final Path root;
  private final Path workerJar;
  private final Map<Path, Boolean> asciiNamesByJar = new ConcurrentHashMap<>();
  private final Map<String, JarCopies> copiesByJar = new ConcurrentHashMap<>();

  /** The renamed copies and the unpacked directory of one jar. */
  private final class JarCopies {
    final Path directory;
    long usedAtMillis;

    JarCopies(String name) {
      directory = root.resolve(name);
    }

    synchronized Path ensureCopy(Path jar, String fileName) throws IOException {
      Path copy = prepareDirectory().resolve(fileName);
      if (!directory.equals(copy.getParent()) || !fileName.endsWith(".jar")) {
        throw new IOException("CodeEntry.file_name \"" + fileName + "\" is not the name of a jar");
      }
      if (Files.notExists(copy)) {
        FileOperations.replaceAtomically(
            copy, partial -> Files.copy(jar, partial, StandardCopyOption.REPLACE_EXISTING));
      }
      return copy;
    }

    synchronized Path ensureUnpacked(Path jar) throws IOException {
      Path classes = prepareDirectory().resolve("classes");
      if (Files.notExists(classes)) {
        Path partial = directory.resolve("partial");
        FileOperations.deleteTree(partial);
        unpackJar(jar, Files.createDirectory(partial).toRealPath());
        Files.move(partial, classes);
      }
      return classes;
    }

    private Path prepareDirectory() throws IOException {
      usedAtMillis = Threads.getMonotonicMillis();
      return Files.createDirectories(directory);
    }

    synchronized void deleteIfUnused() throws IOException {
      if (Threads.getMonotonicMillis() - usedAtMillis >= UNUSED_RETENTION.toMillis()) {
        FileOperations.deleteTree(directory);
      }
    }
  }

  /** {@code root} is a directory of the agent's own, which need not exist yet. */
  public CodeLayout(Path root, Path workerJar) {
    this.root = root;
    this.workerJar = workerJar;
  }

  /**
   * Returns the paths that each JVM option must list, the worker's own jar among them.
   *
   * @param classPath what {@link CodeCache#resolveClassPath} returned for {@code profile}
   */
  public Map<String, List<Path>> arrangePaths(WorkerProfile profile, List<Path> classPath)
      throws IOException {
    Map<String, List<Path>> paths = new LinkedHashMap<>();
    paths.put(CLASS_PATH, new ArrayList<>(List.of(workerJar)));
    if (profile.getRootModulesCount() > 0) {
      // The first entry replaces the application's copy, which may be of another version.
      Path module = getCopies("worker").ensureCopy(workerJar, "dev.pumphouse.worker.jar");
      paths.put(MODULE_PATH, new ArrayList<>(List.of(module)));
    }
    for (CodeEntry entry : profile.getCodeEntriesList()) {
      int index = profile.getCodeList().indexOf(entry.getName());
      if (index < 0) {
        throw new IOException(
            "CodeEntry.name " + entry.getName() + " is not in WorkerProfile.code");
      }
      Path path = classPath.get(index);
      if (entry.getDirectory() && (hasUtf8FileNames(profile) || hasAsciiNames(path))) {
        path = getCopies(entry.getName()).ensureUnpacked(path);
      } else if (!entry.getFileName().isEmpty()) {
        path = getCopies(entry.getName()).ensureCopy(path, entry.getFileName());
      }
      paths.computeIfAbsent(entry.getOption(), option -> new ArrayList<>()).add(path);
    }
    int describedJarCount = profile.getCodeEntriesCount() == 0 ? 0 : profile.getCodeCount();
    paths
        .computeIfAbsent(CLASS_PATH, option -> new ArrayList<>())
        .addAll(classPath.subList(describedJarCount, classPath.size()));
    return paths;
  }

  /** In another locale a worker finds a name that is not ASCII only inside a jar. */
  private static boolean hasUtf8FileNames(WorkerProfile profile) {
    return ByteText.NATIVE_CHARSET.equals(UTF_8)
        && profile.getEnvironmentList().stream()
            .noneMatch(variable -> variable.startsWith("LANG=") || variable.startsWith("LC_"));
  }

  private boolean hasAsciiNames(Path jar) throws IOException {
    Boolean known = asciiNamesByJar.get(jar);
    if (known == null) {
      try (ZipFile zip = new ZipFile(jar.toFile())) {
        known = zip.stream().map(ZipEntry::getName).allMatch(ByteText::isAscii);
      }
      asciiNamesByJar.put(jar, known);
    }
    return known;
  }

  private JarCopies getCopies(String name) {
    return copiesByJar.computeIfAbsent(name, JarCopies::new);
  }

  private static void unpackJar(Path jar, Path directory) throws IOException {
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        Path file = directory.resolve(entry.getName()).normalize();
        if (!file.startsWith(directory)) {
          throw new IOException("entry " + entry.getName() + " of " + jar + " is outside its root");
        }
        Files.createDirectories(entry.isDirectory() ? file : file.resolveSibling(""));
        if (!entry.isDirectory()) {
          try (InputStream content = zip.getInputStream(entry)) {
            Files.copy(content, file);
          }
          var unused = file.toFile().setReadOnly(); // Sessions with the same code share it.
        }
      }
    }
  }

  /** Deletes the copies of the jars that no worker has needed for an hour. */
  public void deleteUnusedCopies(Set<String> jarsInUse) {
    copiesByJar.forEach(
        (name, copies) -> {
          try {
            if (Sha256.isHexDigest(name) && !jarsInUse.contains(name)) {
              copies.deleteIfUnused();
            }
          } catch (IOException e) {
            LOG.warn("Cannot delete {}: {}", copies.directory, FileOperations.describeError(e));
          }
        });
  }
}
