package dev.pumphouse.it.client.packaging;

import static dev.pumphouse.it.support.Sessions.connectThroughProxy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Javac;
import dev.pumphouse.testkit.Proxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How the application's code reaches the workers. */
class ClassPathUploadIT {
  private static final String BUILD_NAME_SCRIPT = "return app.Build.name();";

  @TempDir Path directory;

  @InEveryClusterMode
  void codeIsUploadedFromDirectoriesJarsAndManifestClassPaths(ClusterMode mode) throws IOException {
    Path classes = compileBuild("directory");
    Path jar = writeJar(directory.resolve("the lib.jar"), "", compileBuild("jar"));
    Path manifestOnlyJar =
        writeJar(
            directory.resolve("pointer.jar"),
            "the%20lib.jar",
            Files.createDirectory(directory.resolve("empty")));

    assertThat(runScript(mode, BUILD_NAME_SCRIPT, classes)).isEqualTo("directory");
    assertThat(runScript(mode, BUILD_NAME_SCRIPT, jar)).isEqualTo("jar");
    assertThat(runScript(mode, BUILD_NAME_SCRIPT, manifestOnlyJar, classes)).isEqualTo("jar");
  }

  @Test
  void onlyChangedEntriesAreSentAgain() throws IOException {
    byte[] randomBytes = new byte[2 << 20];
    new Random().nextBytes(randomBytes);
    Path data = Files.createDirectory(directory.resolve("data"));
    Files.write(data.resolve("random"), randomBytes);
    try (Proxy proxy = new Proxy(ClusterMode.getSharedCluster().getPort())) {
      for (String name : List.of("one", "two")) {
        Files.setLastModifiedTime(data.resolve("random"), FileTime.fromMillis(name.hashCode()));
        try (Pumphouse house =
            connectThroughProxy(
                proxy, Pumphouse.builder().classPath(List.of(data, compileBuild(name))))) {
          assertThat(house.runScript(BUILD_NAME_SCRIPT, "ask").await()).isEqualTo(name);
        }

        assertThat(proxy.getBytesToCoordinator())
            .isBetween((long) randomBytes.length, randomBytes.length * 5L / 4);
      }
    }
  }

  @Test
  void eachSessionRunsItsOwnBuildEvenFromAJarOfTheSameSizeAndTime() throws IOException {
    Path jar = writeJar(directory.resolve("app.jar"), "", compileBuild("one"));
    long size = Files.size(jar);
    FileTime time = Files.getLastModifiedTime(jar);
    PumphouseBuilder builder = Pumphouse.builder().classPath(List.of(jar)).maxTasksPerWorker(10);
    try (Pumphouse one = ClusterMode.NETWORK.openSession(builder)) {
      Files.setLastModifiedTime(writeJar(jar, "", compileBuild("two")), time);
      assertThat(jar).hasSize(size);

      try (Pumphouse two = ClusterMode.NETWORK.openSession(builder)) {
        List<TaskHandle<Object>> tasks =
            Stream.of(one, two, one, two)
                .map(house -> house.runScript(BUILD_NAME_SCRIPT, "ask"))
                .toList();

        assertThat(tasks).extracting(TaskHandle::await).containsExactly("one", "two", "one", "two");
      }
    }
  }

  @InEveryClusterMode
  void taskAndItsThreadsSeeTheApplicationsLibrariesAndServiceProviders(ClusterMode mode)
      throws IOException {
    String markerMethod = "public static String own() { return \"own \"; }";
    Path classes =
        compileClasses(
            Map.of(
                "com.google.common.base.Strings", "{ " + markerMethod + " }",
                "com.google.protobuf.ByteString", "{ " + markerMethod + " }",
                "org.slf4j.LoggerFactory", "{ " + markerMethod + " }",
                "app.Greeter",
                    "implements java.util.function.Supplier<String> { public String get() { return"
                        + " \"provider\"; } }"));
    Path services = Files.createDirectories(classes.resolve("META-INF/services"));
    Files.writeString(services.resolve(Supplier.class.getName()), "app.Greeter");
    String script =
        """
        import java.util.ServiceLoader;
        import java.util.concurrent.FutureTask;
        import java.util.function.Supplier;
        FutureTask<String> look = new FutureTask<>(() -> com.google.common.base.Strings.own()
            + com.google.protobuf.ByteString.own() + org.slf4j.LoggerFactory.own()
            + ServiceLoader.load(Supplier.class).findFirst().orElseThrow().get());
        new Thread(look).start();
        return look.get();
        """;

    assertThat(runScript(mode, script, classes)).isEqualTo("own own own provider");
  }

  private static Object runScript(ClusterMode mode, String script, Path... classPath) {
    try (Pumphouse house = mode.openSession(Pumphouse.builder().classPath(List.of(classPath)))) {
      return house.runScript(script, "script").await();
    }
  }

  private Path compileBuild(String name) throws IOException {
    return compileClasses(
        Map.of("app.Build", "{ public static String name() { return \"" + name + "\"; } }"));
  }

  /** {@code bodies} maps each qualified class name to the source text that follows the name. */
  private Path compileClasses(Map<String, String> bodies) throws IOException {
    Path sources = Files.createTempDirectory(directory, "sources");
    Path classes = Files.createTempDirectory(directory, "classes");
    List<Object> arguments = new ArrayList<>(List.of("-cp", classes, "-d", classes));
    for (Map.Entry<String, String> type : bodies.entrySet()) {
      int dot = type.getKey().lastIndexOf('.');
      String name = type.getKey().substring(dot + 1);
      String source =
          "package %s; public class %s %s"
              .formatted(type.getKey().substring(0, dot), name, type.getValue());
      arguments.add(Files.writeString(sources.resolve(name + ".java"), source));
    }
    Javac.compile(arguments.toArray());
    return classes;
  }

  private static Path writeJar(Path jar, String manifestClassPath, Path classes)
      throws IOException {
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().put(Attributes.Name.CLASS_PATH, manifestClassPath);
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest);
        Stream<Path> files = Files.walk(classes)) {
      out.setLevel(Deflater.NO_COMPRESSION);
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        out.putNextEntry(new JarEntry(classes.relativize(file).toString()));
        Files.copy(file, out);
      }
    }
    return jar;
  }
}
