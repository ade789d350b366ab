package dev.pumphouse.it.inheritance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.probe.ChildFirstLauncher;
import dev.pumphouse.it.probe.ProbeApplication;
import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Program;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * Launches {@link ProbeApplication} in each of the ways that applications are launched. Every probe
 * must return the same result in a worker as in the application.
 */
@Execution(ExecutionMode.CONCURRENT)
class DifferentialIT {
  private static final String MAIN_CLASS = ProbeApplication.class.getName();
  private static final String PACKAGE_PATH = "dev/pumphouse/it/probe";
  private static final Path LIBRARY_DIRECTORY = Program.ROOT.resolve("cli/target/dist/lib");
  private static final String LIBRARIES = LIBRARY_DIRECTORY + "/*";
  private static final List<String> ALL_LOCATIONS =
      List.of("embedded-fresh", "embedded-reused", "cluster-fresh", "cluster-reused");
  private static final List<String> TWO_LOCATIONS = List.of("embedded-fresh", "cluster-reused");

  @TempDir Path directory;
  private Path classes;
  private final Map<String, String> environment = new LinkedHashMap<>();

  @BeforeEach
  void createClassDirectory() throws IOException {
    classes = copyProbeClasses("classes");
    Files.writeString(classes.resolve(".env"), "PASSWORD=secret");
  }

  @Test
  void workersInheritCommandLineOptionsAndLaterChangesOfDefaults() throws IOException {
    declareProvider();

    Map<String, Map<String, String>> results =
        runProbes(
            ALL_LOCATIONS,
            "-Duser.timezone=Asia/Tokyo",
            "-Duser.language=de",
            "-Dfile.encoding=UTF-8",
            "-Dline.separator=\r\n",
            "-ea:dev.pumphouse.it...",
            "--add-opens",
            "java.base/java.lang=ALL-UNNAMED",
            "-XX:AutoBoxCacheMax=1000",
            "-Xss64m",
            "-Xmx300m",
            "-Dshop.vat=21",
            "-Ddb.password=secret",
            "-Dprobe.changeDefaults=true",
            "-cp",
            joinPaths(classes, LIBRARIES),
            MAIN_CLASS);

    assertThat(results.get("application"))
        .containsAllEntriesOf(
            Map.of(
                "date", "2027-03-02",
                "number", "1234,50",
                "bytes", "c3a9",
                "line end", "0d0a",
                "assertions", "true",
                "opens", "true",
                "integer cache", "true",
                "stack", "150000",
                "property", "21",
                "private", "heap=true hidden=true password=secret commandLine=true"))
        .containsAllEntriesOf(
            Map.of(
                "services", "[7]",
                "resource as file", "true",
                "wrapper", "BEGIN work COMMIT",
                "aliases", "true",
                "initialiser", "true",
                "captured list", "[base+a, base+b, base+c, base+d]"));
    assertThat(results.get("changed application"))
        .containsEntry("upper case", "TİTLE")
        .containsEntry("zone", "-3600000");
    assertThat(results.get("embedded-fresh"))
        .containsEntry("private", "heap=false hidden=false password=secret commandLine=false");
    assertThat(results.get("cluster-fresh"))
        .containsEntry("private", "heap=false hidden=false password=null commandLine=false");
  }

  @Test
  void workersInheritOptionsFromVariablesAndAnEmptyClassPathElement() throws IOException {
    environment.put("JAVA_TOOL_OPTIONS", "-ea -Dshop.vat=21 -Dfile.encoding=ISO-8859-1");
    environment.put("JDK_JAVA_OPTIONS", "--add-opens java.base/java.lang=ALL-UNNAMED");
    environment.put("TZ", "Asia/Tokyo");

    assertThat(
            runProbes(TWO_LOCATIONS, "-cp", joinPaths("", LIBRARIES), MAIN_CLASS)
                .get("application"))
        .containsAllEntriesOf(
            Map.of(
                "assertions", "true",
                "property", "21",
                "bytes", "e9",
                "opens", "true",
                "date", "2027-03-02",
                "resource", "classes"));
  }

  @Test
  void workersInheritTheManifestOptionsOfAnExecutableJar() throws IOException {
    declareProvider();
    String libraries;
    try (Stream<Path> jars = Files.list(LIBRARY_DIRECTORY)) {
      libraries = jars.map(jar -> jar.toUri().toString()).collect(Collectors.joining(" \n "));
    }
    Path manifest =
        Files.writeString(
            directory.resolve("manifest"),
            "Main-Class: %s\nImplementation-Version: 4.2\nAdd-Opens: java.base/java.lang\nClass-Path: %s\n"
                .formatted(MAIN_CLASS, libraries));
    Path jar = directory.resolve("application.jar");
    runTool("jar", "-cfm", jar, manifest, "-C", classes, ".");

    assertThat(runProbes(TWO_LOCATIONS, "-jar", jar).get("application"))
        .containsAllEntriesOf(
            Map.of("opens", "true", "version", "4.2", "services", "[7]", "assertions", "false"));
  }

  @Test
  void workersInheritAModulePathWithAProviderAndAPatch() throws IOException {
    Path descriptor =
        Files.writeString(
            directory.resolve("module-info.java"),
            """
            module probes {
              requires dev.pumphouse.client;
              requires dev.pumphouse.worker;
              requires java.management;
              uses java.util.function.IntSupplier;
              provides java.util.function.IntSupplier with %s.Provider;
            }
            """
                .formatted(MAIN_CLASS));
    runTool(
        "javac",
        "-proc:none",
        "-p",
        LIBRARY_DIRECTORY,
        "--patch-module",
        "probes=" + classes,
        "-d",
        classes,
        descriptor);
    Path patch = Files.createDirectory(directory.resolve("patch"));
    Files.writeString(patch.resolve("patch.txt"), "patched");

    Map<String, Map<String, String>> results =
        runProbes(
            TWO_LOCATIONS,
            "--add-opens=java.base/java.lang=probes",
            "--add-modules=ALL-MODULE-PATH",
            "--patch-module=probes=" + patch,
            "-p",
            joinPaths(classes, LIBRARY_DIRECTORY),
            "-m",
            "probes/" + MAIN_CLASS);

    assertThat(results.get("application"))
        .containsAllEntriesOf(
            Map.of("module", "probes", "services", "[7]", "opens", "true", "patch", "patched"));
  }

  @Test
  void workersInheritTheOrderOfAChildFirstLoader() throws IOException {
    Path container = copyProbeClasses("container");

    Map<String, Map<String, String>> results =
        runProbes(
            TWO_LOCATIONS,
            "-cp",
            joinPaths(container, LIBRARIES),
            ChildFirstLauncher.class.getName(),
            classes);

    assertThat(results.get("application"))
        .containsAllEntriesOf(Map.of("resource", "classes", "resource count", "2"));
  }

  @Test
  void workersMatchAnApplicationInSourceFileMode() throws IOException {
    Path source =
        Program.ROOT.resolve("it-tests/src/test/java/" + PACKAGE_PATH + "/ProbeApplication.java");

    assertThat(runProbes(TWO_LOCATIONS, "-ea", "-cp", LIBRARIES, source).get("application"))
        .containsAllEntriesOf(Map.of("assertions", "true", "resource", "missing"));
  }

  /** Asserts that each location matches the application, and returns the results by location. */
  private Map<String, Map<String, String>> runProbes(
      List<String> locations, Object... launchArguments) {
    List<String> command = new ArrayList<>(List.of(Program.JAVA, Program.C1_ONLY_OPTION));
    Stream.of(launchArguments).map(Object::toString).forEach(command::add);
    command.add(ClusterMode.getSharedCluster().getClientTicketFile().toString());
    command.addAll(locations);
    ProcessBuilder builder = new ProcessBuilder(command).directory(classes.toFile());
    builder.environment().keySet().removeIf(name -> name.matches("LANG|LC_.*|TZ"));
    builder.environment().putAll(environment);

    Program program = Program.run(directory, builder);

    program.awaitSuccess();
    Map<String, Map<String, String>> results = new LinkedHashMap<>();
    for (String line : program.readStdout().lines().toList()) {
      String[] columns = line.split("\t", -1);
      results
          .computeIfAbsent(columns[0], location -> new LinkedHashMap<>())
          .put(columns[1], columns[2]);
    }
    assertThat(results).containsKeys(locations.toArray(String[]::new));
    results.forEach(
        (location, actual) -> {
          Map<String, String> expected =
              new LinkedHashMap<>(
                  results.get(
                      location.startsWith("changed") ? "changed application" : "application"));
          expected.remove("private");
          assertThat(actual).as(location).containsAllEntriesOf(expected);
        });
    return results;
  }

  private Path copyProbeClasses(String name) throws IOException {
    Path root = directory.resolve(name);
    Path target = Files.createDirectories(root.resolve(PACKAGE_PATH));
    try (Stream<Path> files =
        Files.list(ClassPaths.getTestClassDirectory().resolve(PACKAGE_PATH))) {
      for (Path file : files.toList()) {
        Files.copy(file, target.resolve(file.getFileName()));
      }
    }
    Files.writeString(root.resolve("probe.txt"), name);
    return root;
  }

  private void declareProvider() throws IOException {
    Path services = Files.createDirectories(classes.resolve("META-INF/services"));
    Files.writeString(
        services.resolve(IntSupplier.class.getName()), ProbeApplication.Provider.class.getName());
  }

  private static String joinPaths(Object... paths) {
    return Stream.of(paths).map(Object::toString).collect(Collectors.joining(File.pathSeparator));
  }

  private static void runTool(String name, Object... arguments) {
    String[] texts = Stream.of(arguments).map(Object::toString).toArray(String[]::new);
    assertThat(ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, texts))
        .isZero();
  }
}
