package dev.pumphouse.it.client.packaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Program;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Uses the library from other Maven projects, in one build. It has its own local repository, so no
 * Pumphouse artifact is installed in the user's repository, which only serves as a Maven mirror.
 */
class OutsideProjectIT {
  /** {@code name} follows "pumphouse-" in the artifact id. */
  record Artifact(String directory, String name, String moduleName) {
    Path getFile(String suffix) {
      return Program.ROOT.resolve(
          "%s/target/pumphouse-%s-%s%s".formatted(directory, name, VERSION, suffix));
    }
  }

  private static final Artifact CLIENT = new Artifact("published/client", "client", "client");
  private static final Artifact LIBRARIES =
      new Artifact("published/libraries", "libraries", "libraries");

  /** All that an application may need. The unrelocated artifacts are not installed. */
  private static final List<Artifact> ARTIFACTS =
      List.of(
          new Artifact("worker", "worker", "worker"),
          LIBRARIES,
          CLIENT,
          new Artifact("published/embedded", "embedded", "embedded"),
          new Artifact("spring-boot-starter", "spring-boot-starter", "spring"));

  private static final String VERSION = Pumphouse.class.getPackage().getImplementationVersion();
  private static final Path REPOSITORY = Program.ROOT.resolve("it-tests/target/outside-repository");

  @TempDir static Path project;

  @BeforeAll
  @Timeout(900) // The first build downloads Spring Boot and Kotlin.
  static void buildProject() throws IOException, InterruptedException {
    installArtifact("parent", Program.ROOT.resolve("pom.xml"), ".pom");
    installArtifact("published", Program.ROOT.resolve("published/pom.xml"), ".pom");
    for (Artifact artifact : ARTIFACTS) {
      installArtifact(
          artifact.name(), Program.ROOT.resolve(artifact.directory() + "/pom.xml"), ".pom");
      installArtifact(artifact.name(), artifact.getFile(".jar"), ".jar");
    }
    Path sources = Program.ROOT.resolve("it-tests/src/test/outside");
    try (Stream<Path> files = Files.walk(sources)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Path copy = project.resolve(sources.relativize(file));
        Files.createDirectories(copy.getParent());
        Files.copy(file, copy);
      }
    }

    ProcessBuilder maven =
        new ProcessBuilder(
                "mvn",
                "-B",
                "-q",
                "-T2",
                "package",
                "-Dmaven.repo.local=" + REPOSITORY,
                "-Dusual.repository=" + Path.of(System.getProperty("localRepository")).toUri(),
                "-Dpumphouse.version=" + VERSION)
            .directory(project.toFile());
    maven.environment().put("JAVA_HOME", System.getProperty("java.home"));
    maven
        .environment()
        .merge("MAVEN_OPTS", Program.C1_ONLY_OPTION, (existing, added) -> existing + " " + added);
    maven.environment().remove("MAVEN_PROJECTBASEDIR");
    try (Program build = Program.start(project, maven)) {
      assertThat(build.getProcess().waitFor()).as(build.readStdout() + build.readStderr()).isZero();
    }
  }

  private static void installArtifact(String name, Path file, String suffix) throws IOException {
    String artifact = "pumphouse-" + name;
    Path directory =
        Files.createDirectories(REPOSITORY.resolve("dev/pumphouse/" + artifact + "/" + VERSION));
    Files.copy(
        file,
        directory.resolve(artifact + "-" + VERSION + suffix),
        StandardCopyOption.REPLACE_EXISTING);
  }

  @Test
  void clientRunsBesideTheApplicationsOwnProtobufGrpcAndGuava() {
    assertThat(runJava("-jar", "plain/target/plain.jar", getClientTicket()).lines())
        .containsExactly(
            "status SERVING",
            "application: [protobuf-java-3.25.5.jar, grpc-api-1.68.1.jar, guava-31.1-jre.jar]",
            // From JDK 24 on, native libraries need --enable-native-access.
            "BoringSSL: " + (Runtime.version().feature() < 24));
  }

  @Test
  void fatJarWithUnmergedServiceFilesConnectsAndEmbeds(@TempDir Path dataDirectory) {
    assertThat(runJava("-jar", "fat/target/fat.jar", getClientTicket(), dataDirectory).lines())
        .containsExactly("cluster: 42", "embedded: 42", "schedules: 1");
  }

  @Test
  void springBootJarUploadsItsNestedJarsAndGivesWorkersADataSource(@TempDir Path directory) {
    assertThat(runJava("-jar", "boot/target/boot.jar", "--shop.directory=" + directory))
        .contains("[Title[text=Pump], Title[text=House]]")
        .contains("application: providers 1, service files 1, version 1")
        .contains("worker: providers 1, service files 1, version 1")
        .contains("row: {answer=42}")
        .contains("health: UP {connection=CONNECTED");
  }

  @Test
  void kotlinLambdasAndValuesTravel() {
    assertThat(
            runJava("-cp", "kotlin/target/kotlin.jar:kotlin/target/dependency/*", "outside.MainKt")
                .lines())
        .containsExactly(
            "[Word(text=a!, letters=[a]), Word(text=bc!, letters=[b, c])]",
            "unit: true",
            "objects: [true, true, true]",
            "record: Point(x=1, y=2)",
            "views: [[a], [1], [b], (1, one)]",
            "captured var: 1 in the task, 0 here",
            "proxy: HELLO, in another process: true",
            "declared exception: empty text");
  }

  @Test
  void jarsHaveNoClassOrServiceFileThatAnotherLibraryCouldHave() throws IOException {
    for (Artifact artifact : ARTIFACTS) {
      assertThat(listEntryNames(artifact.getFile(".jar")))
          .filteredOn(name -> !name.endsWith("/"))
          .filteredOn(
              name -> name.endsWith(".class") || name.matches("META-INF/(services|native)/.*"))
          .isNotEmpty()
          .allMatch(
              name -> name.matches("(META-INF/(services/|native/lib))?dev[/._]pumphouse[/._].*"));
    }
  }

  /**
   * Fails when a module gains a library that its published artifact neither bundles nor declares.
   */
  @Test
  void embeddedClusterRefersOnlyToClassesThatItsDependenciesHave() throws IOException {
    List<String> arguments =
        new ArrayList<>(List.of("--multi-release", "17", "--missing-deps", "-cp"));
    List<String> jars;
    try (Stream<Path> files = Files.list(project.resolve("kotlin/target/dependency"))) {
      jars = files.map(Path::toString).toList();
    }
    arguments.add(String.join(":", jars));
    arguments.addAll(jars.stream().filter(jar -> jar.contains("/pumphouse-")).toList());
    StringWriter report = new StringWriter();
    PrintWriter out = new PrintWriter(report);

    int exitCode =
        ToolProvider.findFirst("jdeps")
            .orElseThrow()
            .run(out, out, arguments.toArray(String[]::new));

    assertThat(exitCode).as(report.toString()).isZero();
    assertThat(report.toString().lines().map(String::strip))
        .filteredOn(line -> line.matches("dev\\.pumphouse\\.(?!shaded\\.).* not found"))
        .as("only optional libraries, and the health service of a coordinator on the network")
        .isNotEmpty()
        .allMatch(
            line ->
                line.matches(
                    ".*-> (io\\.opentelemetry|org\\.postgresql|.*\\.grpc\\.(health|protobuf\\.services))\\..*"));
  }

  @Test
  void jarsHaveModuleNames() {
    for (Artifact artifact : ARTIFACTS) {
      assertThat(
              ModuleFinder.of(artifact.getFile(".jar"))
                  .find("dev.pumphouse." + artifact.moduleName()))
          .isPresent();
    }
  }

  @Test
  void jarsWithAnApiComeWithSourcesAndJavadoc() throws IOException {
    assumeTrue(System.getProperty("skipSourcesAndJavadoc") == null, "this build has left them out");
    for (Artifact artifact : ARTIFACTS) {
      if (!artifact.equals(LIBRARIES)) {
        assertThat(listEntryNames(artifact.getFile("-sources.jar")))
            .anyMatch(name -> name.endsWith(".java"));
        assertThat(listEntryNames(artifact.getFile("-javadoc.jar"))).contains("index.html");
      }
    }
    assertThat(listEntryNames(CLIENT.getFile("-javadoc.jar")))
        .contains("dev/pumphouse/client/Pumphouse.html");
  }

  private static Path getClientTicket() {
    return ClusterMode.getSharedCluster().getClientTicketFile();
  }

  private static List<String> listEntryNames(Path jar) throws IOException {
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      return zip.stream().map(ZipEntry::getName).toList();
    }
  }

  private static String runJava(Object... arguments) {
    ProcessBuilder java =
        new ProcessBuilder(Program.JAVA, Program.C1_ONLY_OPTION).directory(project.toFile());
    Stream.of(arguments).map(Object::toString).forEach(java.command()::add);
    java.environment().remove("PUMPHOUSE_TICKET");
    Program program = Program.run(project, java);
    program.awaitSuccess();
    return program.readStdout();
  }
}
