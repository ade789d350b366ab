package dev.pumphouse.agent.pipe;

import dev.pumphouse.agent.host.HostServices;
import dev.pumphouse.agent.process.WorkerJvm;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.worker.pipe.Frame;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One worker's {@code java.io.tmpdir}. The JDK reads that property once, so the tasks of a reused
 * worker share the directory, and the worker reports which entries belong to tasks that have ended.
 * The directory is outside the agent's directories, because those entries outlive the agent.
 *
 * <p>If the agent is killed, the reaper finds the directory through two symbolic links: it deletes
 * the target of a {@code .delete} link, and the target of a {@code .rmdir} link if it is empty.
 */
final class WorkerTempDirectory {
  private static final Logger LOG = LoggerFactory.getLogger(WorkerTempDirectory.class);
  private static final String OPTION_PREFIX = "-Djava.io.tmpdir=";

  /** The characters that a worker and its agent may decode differently, if their locales differ. */
  private static final Pattern LOCALE_DEPENDENT = Pattern.compile("[^\\p{ASCII}]|\\?");

  final Path path;
  private final Path deleteLink;
  private final Path rmdirLink;

  /** The worker's last {@code TEMP_FILES} frame that had an entry. */
  private @Nullable Frame keptEntries;

  private WorkerTempDirectory(Path path, Path linkPrefix) {
    this.path = path;
    deleteLink = Path.of(linkPrefix + ".delete");
    rmdirLink = Path.of(linkPrefix + ".rmdir");
  }

  /**
   * Creates a private directory in the one that the JVM options of {@code profile} name, or else in
   * the agent's. Returns null if that is missing or read-only: only a task that needs it should
   * fail for that.
   *
   * @param workingDirectory the worker's, against which a relative option is resolved
   */
  static @Nullable WorkerTempDirectory tryCreate(
      WorkerProfile profile, Path workingDirectory, Path linkPrefix) throws IOException {
    Path parent = Path.of(System.getProperty("java.io.tmpdir"));
    for (String option : listJvmOptions(profile)) {
      if (option.startsWith(OPTION_PREFIX)) {
        parent = workingDirectory.resolve(option.substring(OPTION_PREFIX.length()));
      }
    }
    WorkerTempDirectory directory;
    try {
      Path created = Files.createTempDirectory(parent.toAbsolutePath(), "pumphouse-tmp-");
      directory = new WorkerTempDirectory(created, linkPrefix);
    } catch (IOException e) {
      LOG.debug(
          "A worker has no temporary directory of its own: {}", FileOperations.describeError(e));
      return null;
    }
    try {
      Files.createSymbolicLink(directory.deleteLink, directory.path);
      Files.createSymbolicLink(directory.rmdirLink, directory.path);
    } catch (IOException e) {
      LOG.debug("The reaper will not find {}: {}", directory.path, FileOperations.describeError(e));
    }
    return directory;
  }

  /** In rising precedence: the options in a variable such as JAVA_TOOL_OPTIONS, then the others. */
  private static List<String> listJvmOptions(WorkerProfile profile) {
    List<String> options = new ArrayList<>();
    for (String variable : profile.getEnvironmentList()) {
      String[] nameAndValue = variable.split("=", 2);
      if (nameAndValue.length == 2 && WorkerJvm.OPTION_VARIABLES.contains(nameAndValue[0])) {
        options.addAll(List.of(nameAndValue[1].split("\\s+", -1)));
      }
    }
    options.addAll(profile.getJvmOptionsList());
    return options;
  }

  String toJvmOption() {
    return OPTION_PREFIX + path;
  }

  /** Takes a {@code TEMP_FILES} frame, before the result that follows it is reported. */
  void keepEntries(Frame frame) {
    if (frame.getNumber(0) > 0) {
      if (keptEntries == null) {
        HostServices.tryDeleteTree(deleteLink);
      }
      keptEntries = frame;
    }
  }

  /**
   * Deletes the directory if it is empty, after the worker's processes have ended.
   *
   * @param attemptAborted whether to first delete the entries that the last attempt created
   */
  void cleanUp(boolean attemptAborted) {
    try {
      if (attemptAborted) {
        deleteUnkeptEntries();
      }
      Files.delete(path);
    } catch (DirectoryNotEmptyException | NoSuchFileException e) {
      // A task that has ended may have returned the paths of the entries that are left.
    } catch (IOException | DirectoryIteratorException e) {
      LOG.warn("Cannot clean up the temporary directory {}: {}", path, e.toString());
    }
    HostServices.tryDeleteTree(deleteLink);
    HostServices.tryDeleteTree(rmdirLink);
  }

  private void deleteUnkeptEntries() throws IOException {
    Set<String> keptNames =
        keptEntries == null
            ? Set.of()
            : Pattern.compile("/")
                .splitAsStream(keptEntries.getText(0))
                .map(WorkerTempDirectory::normalizeName)
                .collect(Collectors.toSet());
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(path)) {
      for (Path entry : entries) {
        if (!keptNames.contains(normalizeName(entry.getFileName().toString()))) {
          HostServices.tryDeleteTree(entry);
        }
      }
    }
  }

  private static String normalizeName(String name) {
    return LOCALE_DEPENDENT.matcher(name).replaceAll("");
  }
}
