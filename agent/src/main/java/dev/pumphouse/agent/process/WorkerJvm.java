package dev.pumphouse.agent.process;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.agent.code.CodeLayout;
import dev.pumphouse.common.util.ByteText;
import dev.pumphouse.common.util.Sha256;
import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.worker.PositionalNames;
import dev.pumphouse.worker.function.JvmDefaults;
import dev.pumphouse.worker.runtime.WorkerMain;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/** The command that starts a worker: its jar, its code and its options. */
public final class WorkerJvm {
  /** The files that {@link #buildCommand} and the JVM create for one worker. */
  public static final List<String> FILE_SUFFIXES = List.of(".args", ".properties", ".crash");

  private static final Pattern GC_OPTION = Pattern.compile("-XX:\\+Use\\w+GC");

  /** The environment variables from which a JVM takes options. */
  public static final Set<String> OPTION_VARIABLES =
      Set.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

  /** Options that restrict or warn, so that an older JDK loses nothing without them. */
  private static final Map<String, Integer> FIRST_JDK_WITH_OPTION =
      Map.of(
          "--finalization",
          18,
          "--sun-misc-unsafe-memory-access",
          23,
          "--illegal-native-access",
          24);

  private final Path jar;
  private final CodeLayout layout;
  public final List<String> hostOptions;
  private volatile int slotCount;

  /**
   * Writes the worker's jar into {@code cacheDirectory}, which may be shared with other agents.
   *
   * @param workDirectory the agent's own, for unpacked code
   * @param hostOptions JVM options for the workers of every session
   */
  public WorkerJvm(Path cacheDirectory, Path workDirectory, int slotCount, List<String> hostOptions)
      throws IOException {
    this.slotCount = Math.max(1, slotCount);
    this.hostOptions = hostOptions;
    byte[] content = readWorkerJar();
    String name = "worker-" + Sha256.computeHex(content).substring(0, 16);
    jar = cacheDirectory.resolve(name + ".jar").toAbsolutePath();
    if (!Files.exists(jar) || !Arrays.equals(Files.readAllBytes(jar), content)) {
      writeJar(content);
    }
    layout = new CodeLayout(workDirectory.resolve("code"), jar);
  }

  private void writeJar(byte[] content) throws IOException {
    ClassArchive.writeJar(jar, partial -> Files.write(partial, content));
  }

  /** Writes the worker's jar again, if it has been deleted. */
  public void restoreJar() throws IOException {
    if (!Files.exists(jar)) {
      writeJar(readWorkerJar());
    }
  }

  public void setSlotCount(int newSlotCount) {
    slotCount = newSlotCount;
  }

  /** The classes alone: the jar is first on the class path, and would hide a task's manifest. */
  private static byte[] readWorkerJar() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipInputStream in =
            new ZipInputStream(
                requireNonNull(WorkerJvm.class.getResourceAsStream("pumphouse-worker.jar")));
        ZipOutputStream out = new ZipOutputStream(bytes)) {
      out.setLevel(Deflater.NO_COMPRESSION);
      for (ZipEntry entry = in.getNextEntry(); entry != null; entry = in.getNextEntry()) {
        if (entry.getName().endsWith(".class")) {
          ZipEntry copy = new ZipEntry(entry.getName());
          copy.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0));
          out.putNextEntry(copy);
          in.transferTo(out);
        }
      }
    }
    return bytes.toByteArray();
  }

  public Path getJar() {
    return jar;
  }

  /** Each worker's heap is sized for its slot's share of the host. */
  public List<String> listHeapOptions() {
    double percentage = Math.min(25.0, 60.0 / slotCount);
    return List.of("-XX:MaxRAMPercentage=" + percentage, "-XX:MinRAMPercentage=" + percentage);
  }

  /**
   * The command that starts a worker.
   *
   * @param tunedOptions for the compilers and the CDS archive, and {@link #listCodeOptions}
   * @param sessionOptions these come last, so they override the others
   * @param shortLived whether the JVM's start matters more than its throughput
   * @param pathPrefix a prefix for the worker's own files, which end in {@link #FILE_SUFFIXES}
   */
  public List<String> buildCommand(
      WorkerProfile profile,
      List<String> tunedOptions,
      List<String> sessionOptions,
      boolean shortLived,
      Path pathPrefix)
      throws IOException {
    List<String> options = new ArrayList<>(tunedOptions);
    if (sessionOptions.stream().noneMatch(option -> GC_OPTION.matcher(option).matches())) {
      // Before JDK 19 only G1 maps archived heap objects, which saves a third of the start time.
      boolean startsFaster = shortLived && Runtime.version().feature() < 19;
      options.add(startsFaster ? "-XX:+UseG1GC" : "-XX:+UseSerialGC");
    }
    int processorCount = Math.max(1, Runtime.getRuntime().availableProcessors() / slotCount);
    options.add("-XX:ActiveProcessorCount=" + processorCount);
    options.addAll(listHeapOptions());
    options.addAll(
        List.of(
            "-XX:-UsePerfData",
            "-XX:-CreateCoredumpOnCrash",
            "-XX:ErrorFile=" + pathPrefix.toString().replace("%", "%%") + ".crash"));
    options.addAll(hostOptions);
    if (!profile.getTimeZone().isEmpty()) {
      options.add("-Duser.timezone=" + JvmDefaults.requireTimeZone(profile.getTimeZone()).getID());
    }
    if (profile.getAgentClassPathCount() > 0) {
      options.add("-D" + PositionalNames.REQUIRE_CHECKSUM_PROPERTY + "=true");
    }
    List<String> visibleOptions = new ArrayList<>();
    sessionOptions.stream()
        .filter(WorkerJvm::existsInThisJdk)
        .forEach(option -> (belongsOnCommandLine(option) ? visibleOptions : options).add(option));

    Path argumentFile = Path.of(pathPrefix + ".args");
    ArgumentFile.writeOptions(options, argumentFile, Path.of(pathPrefix + ".properties"));
    List<String> command =
        new ArrayList<>(List.of(ClassArchive.JAVA_EXECUTABLE, "@" + argumentFile));
    command.addAll(visibleOptions);
    command.add(WorkerMain.class.getName());
    return command;
  }

  /** Heap, collector and log options hold no secrets, and operators look for them with ps. */
  private static boolean belongsOnCommandLine(String option) {
    return option.startsWith("-X") && ByteText.isAscii(option);
  }

  private static boolean existsInThisJdk(String option) {
    String name = option.substring(0, Math.max(0, option.indexOf('=')));
    return Runtime.version().feature() >= FIRST_JDK_WITH_OPTION.getOrDefault(name, 0);
  }

  /** See {@link CodeLayout#arrangePaths}. */
  public Map<String, List<Path>> arrangeCode(WorkerProfile profile, List<Path> classPath)
      throws IOException {
    return layout.arrangePaths(profile, classPath);
  }

  /** Returns the options for the class path, the module path and the root modules. */
  public static List<String> listCodeOptions(
      WorkerProfile profile, Map<String, List<Path>> pathsByOption) {
    List<String> options = new ArrayList<>();
    pathsByOption.forEach(
        (option, paths) -> {
          String pathList =
              paths.stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator));
          options.add((option.equals(CodeLayout.CLASS_PATH) ? "--class-path=" : option) + pathList);
        });
    if (profile.getRootModulesCount() > 0) {
      options.add("--add-modules=" + String.join(",", profile.getRootModulesList()));
    }
    return options;
  }

  /** Deletes the unpacked code of jars that no worker has needed for a while. */
  public void deleteUnusedCode(Set<String> jarsInUse) {
    layout.deleteUnusedCopies(jarsInUse);
  }

  /** A worker does not inherit options for the agent's JVM, such as its collector or heap size. */
  public static void setEnvironment(ProcessBuilder jvm, List<String> variables) {
    jvm.environment().keySet().removeAll(OPTION_VARIABLES);
    ProcessTrees.setEnvironment(jvm, variables);
  }
}
