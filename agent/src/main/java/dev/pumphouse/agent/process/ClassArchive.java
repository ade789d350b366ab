package dev.pumphouse.agent.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.collect.Lists;
import dev.pumphouse.common.util.FileOperations;
import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Creates a class data sharing (CDS) archive, from which a JVM maps the classes that it would have
 * had to parse and verify. Creating one loads those classes, and initialises none of them.
 *
 * @param jvmOptions the archive is for JVMs of this build with these options, whose class path may
 *     be a prefix of theirs
 * @param workDirectory where temporary files go
 * @param lowPriority whether to use only the CPU time that other processes leave
 */
public record ClassArchive(
    List<String> jvmOptions, Path workDirectory, ProcessTrees trees, boolean lowPriority) {
  public static final String JAVA_EXECUTABLE =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();

  /** A JVM accepts an archive only with jars of the same modification times. */
  public static final FileTime JAR_TIME = FileTime.fromMillis(1_000_000_000_000L);

  /** Linux may schedule each Unix session as a group, which has a niceness of its own. */
  private static final List<String> LOW_PRIORITY_PREFIX =
      List.of(
          "/bin/sh",
          "-c",
          "echo 19 2>/dev/null >/proc/self/autogroup; exec nice -n 19 \"$@\"",
          "sh");

  /** The options with which a JVM uses the archive. The JVM ignores an incompatible archive. */
  public static List<String> getJvmOptions(Path archive) {
    return List.of(
        "-XX:SharedArchiveFile=" + archive,
        "-Xshare:auto",
        "-Xlog:cds=off",
        // At its default address the archive needs no relocation, and all workers share its pages.
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:ArchiveRelocationMode=0");
  }

  /** Replaces {@code jar} with what {@code action} writes, and gives it {@link #JAR_TIME}. */
  public static void writeJar(Path jar, FileOperations.FileWriteAction action) throws IOException {
    FileOperations.replaceAtomically(
        jar,
        partial -> {
          action.write(partial);
          Files.setLastModifiedTime(partial, JAR_TIME);
        });
  }

  /** Runs {@code mainClass}, and returns the {@link ClassList} of what it has loaded. */
  public Set<String> recordClasses(Class<?> mainClass, String... arguments) throws IOException {
    Path classList = workDirectory.resolve("training.classes");
    runJvm(
        List.of("-XX:TieredStopAtLevel=1", "-XX:DumpLoadedClassList=" + classList),
        Lists.asList(mainClass.getName(), arguments));
    return ClassList.readLines(classList);
  }

  /** Writes {@code archive} with {@code classList}, and checks that a JVM accepts it. */
  public void createArchive(Path archive, Set<String> classList) throws IOException {
    // With the JDK's own list, so that nothing starts slower than it would with no archive of ours.
    Set<String> lines = ClassList.readLines(ClassList.OF_JDK);
    lines.addAll(classList);
    Path listFile = workDirectory.resolve("dump.classes");
    ClassList.writeLines(listFile, lines);
    FileOperations.replaceAtomically(
        archive,
        partial -> {
          String archiveOption = "-XX:SharedArchiveFile=" + partial;
          runJvm(
              List.of(
                  "-Xshare:dump",
                  "-XX:+UseG1GC",
                  "-XX:SharedClassListFile=" + listFile,
                  archiveOption),
              List.of());
          runJvm(List.of("-Xshare:on", archiveOption), List.of("-version"));
        });
  }

  private void runJvm(List<String> options, List<String> arguments) throws IOException {
    List<String> allOptions = new ArrayList<>(jvmOptions);
    allOptions.addAll(List.of("-XX:-UsePerfData", "-XX:-CreateCoredumpOnCrash"));
    allOptions.add("-XX:ErrorFile=" + workDirectory.resolve("archiver.crash"));
    allOptions.addAll(options);
    Path argumentFile = workDirectory.resolve("archiver.args");
    ArgumentFile.writeOptions(
        allOptions, argumentFile, workDirectory.resolve("archiver.properties"));
    boolean hasShell = File.separatorChar == '/';
    List<String> command =
        new ArrayList<>(lowPriority && hasShell ? LOW_PRIORITY_PREFIX : List.of());
    command.addAll(List.of(JAVA_EXECUTABLE, "@" + argumentFile));
    command.addAll(arguments);
    Path log = workDirectory.resolve("archiver.log");
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
    WorkerJvm.setEnvironment(builder, List.of());
    Process process = trees.startCommand(builder);
    try {
      if (process.waitFor() != 0) {
        String lastLine =
            Files.readAllLines(log, ISO_8859_1).stream().reduce("", (earlier, later) -> later);
        throw new IOException(
            "the JVM that creates the class-data archive exited with code "
                + process.exitValue()
                + ": "
                + lastLine);
      }
    } catch (InterruptedException e) {
      trees.killTree(process);
      throw new InterruptedIOException("interrupted while creating a class-data archive");
    } finally {
      trees.sweepTree(process);
    }
  }
}
