package dev.pumphouse.client.internal.code;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.common.util.ClassPathEntries;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.URLDecoder;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;

/** Lists an application's class path, in the order in which its loaders search it. */
final class ClassPaths {
  /**
   * Spring Boot's two forms: "jar:nested:OUTER/!INNER!/" and, before 3.2,
   * "jar:file:OUTER!/INNER!/".
   */
  private static final Pattern NESTED =
      Pattern.compile("jar:(?:nested:(.+?)/!|file:(.+?)!/)(.+?)/?!/");

  private final Set<CodeLocation> locations = new LinkedHashSet<>();
  private final Set<Path> visited = new HashSet<>();

  private ClassPaths() {}

  /** The class path of {@code loader} and its ancestors. */
  static List<CodeLocation> listLocations(@Nullable ClassLoader loader) throws IOException {
    if (loader == null) {
      return List.of();
    }
    List<CodeLocation> inherited = listLocations(loader.getParent());
    ClassPaths ownPaths = new ClassPaths();
    boolean childFirst = false;
    if (loader instanceof URLClassLoader urlLoader) {
      for (URL url : urlLoader.getURLs()) {
        ownPaths.addUrl(url.toString());
      }
      childFirst = isChildFirst(urlLoader, inherited);
    } else if (ClassLoader.getPlatformClassLoader().equals(loader.getParent())
        && isSystemLoaderOrItsAncestor(loader)) {
      for (Path path : getLaunchClassPath()) {
        ownPaths.addFile(path);
      }
    }
    return (childFirst
            ? Stream.concat(ownPaths.locations.stream(), inherited.stream())
            : Stream.concat(inherited.stream(), ownPaths.locations.stream()))
        .distinct()
        .toList();
  }

  /**
   * The given jars and directories, each of which must exist, and those that their manifests add.
   */
  static List<CodeLocation> listLocations(List<Path> paths) throws IOException {
    ClassPaths found = new ClassPaths();
    for (Path path : paths) {
      found.addFile(path.toRealPath());
    }
    return List.copyOf(found.locations);
  }

  /** An empty element denotes the working directory. */
  static List<Path> splitPaths(String pathList) {
    return ClassPathEntries.splitPaths(FileSystems.getDefault(), pathList);
  }

  /** The property java.system.class.loader puts a loader below the JDK's own. */
  private static boolean isSystemLoaderOrItsAncestor(ClassLoader loader) {
    ClassLoader system = ClassLoader.getSystemClassLoader();
    return loader.equals(system) || loader.equals(system.getParent());
  }

  private static List<Path> getLaunchClassPath() {
    String classPath = System.getProperty("java.class.path", "");
    boolean hasMainModule = System.getProperty("jdk.module.main") != null;
    return classPath.isEmpty() && hasMainModule ? List.of() : splitPaths(classPath);
  }

  /**
   * Whether {@code loader} prefers its own classes to those of its ancestors, as a web
   * application's does. That matters only for a class that both have, so those classes are tried.
   */
  private static boolean isChildFirst(URLClassLoader loader, List<CodeLocation> inherited)
      throws IOException {
    if (loader.getClass() == URLClassLoader.class) {
      return false;
    }
    for (CodeLocation location : inherited) {
      for (String name : listFileNames(location)) {
        if (name.endsWith(".class") && !name.contains("-") && loader.findResource(name) != null) {
          String className = name.substring(0, name.lastIndexOf('.')).replace('/', '.');
          try {
            if (loader.equals(Class.forName(className, false, loader).getClassLoader())) {
              return true;
            }
          } catch (ClassNotFoundException | LinkageError unloadable) {
            // The application cannot use this class, so it says nothing about the order.
          }
        }
      }
    }
    return false;
  }

  private static List<String> listFileNames(CodeLocation location) throws IOException {
    if (!location.nestedName().isEmpty()) {
      return List.of();
    }
    if (Files.isDirectory(location.file())) {
      return new ArrayList<>(Jars.listFiles(location.file(), Set.of()).keySet());
    }
    try (ZipFile jar = new ZipFile(location.file().toFile())) {
      return jar.stream().map(ZipEntry::getName).toList();
    }
  }

  private void addUrl(String url) throws IOException {
    Matcher nested = NESTED.matcher(url);
    if (nested.matches()) {
      Path outer = toFile(nested.group(1) != null ? nested.group(1) : nested.group(2));
      locations.add(CodeLocation.onClassPath(outer.toRealPath(), decodeUrlPath(nested.group(3))));
    } else if (url.startsWith("file:")) {
      addReference(Path.of(""), url.substring("file:".length()));
    } else if (url.startsWith("jar:file:") && url.endsWith("!/")) {
      addUrl(url.substring("jar:".length(), url.length() - "!/".length()));
    }
  }

  /** Like the JVM, skips a reference that is not a path, as "lib/*" is not on Windows. */
  private void addReference(Path referrer, String urlPath) throws IOException {
    try {
      addFile(referrer.resolveSibling(toFile(urlPath)));
    } catch (InvalidPathException e) {
      // No file has such a name.
    }
  }

  /** Not through URI, which rejects the unescaped spaces that class loaders accept. */
  static Path toFile(String urlPath) {
    return new File(decodeUrlPath(urlPath)).toPath();
  }

  private static String decodeUrlPath(String urlPath) {
    return URLDecoder.decode(urlPath.replace("+", "%2B"), UTF_8);
  }

  /** Like the JVM, skips an entry that is missing, or is neither a directory nor a jar. */
  private void addFile(Path element) throws IOException {
    if (!Files.exists(element) || !visited.add(element.toRealPath())) {
      return;
    }
    Path path = element.toRealPath();
    if (Files.isDirectory(path)) {
      locations.add(CodeLocation.onClassPath(path, ""));
      return;
    }
    String references;
    try (JarFile jar = new JarFile(path.toFile(), /* verify= */ false)) {
      Manifest manifest = jar.getManifest();
      references =
          manifest == null
              ? null
              : manifest.getMainAttributes().getValue(Attributes.Name.CLASS_PATH);
      // On an agent, a jar that only points to others could lead to files that were never shipped.
      if (jar.stream()
          .anyMatch(
              entry -> !entry.isDirectory() && !entry.getName().equals(JarFile.MANIFEST_NAME))) {
        locations.add(CodeLocation.onClassPath(path, ""));
      }
    } catch (ZipException notAJar) {
      return;
    }
    if (references == null || references.isBlank()) {
      return;
    }
    for (String reference : references.strip().split("\\s+", -1)) {
      if (reference.startsWith("file:")) {
        addUrl(reference);
      } else {
        addReference(path, reference);
      }
    }
  }
}
