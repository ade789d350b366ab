package dev.pumphouse.client.internal.code;

import dev.pumphouse.client.internal.jvm.LaunchOptions;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.List;

/**
 * Detects a deployment that has replaced the class path since this JVM started. Workers would get
 * the new build, where the names of the running build's lambdas can denote other code.
 */
final class LoadedBuild {
  private LoadedBuild() {}

  /** Throws unless {@code locations} has the unchanged file that {@code type} was loaded from. */
  static void checkUnchanged(Class<?> type, List<CodeLocation> locations) throws IOException {
    CodeSource source = type.getProtectionDomain().getCodeSource();
    if (!ClassLoader.getSystemClassLoader().equals(type.getClassLoader())
        || source == null
        || !source.getLocation().getProtocol().equals("file")) {
      return;
    }
    Path file = ClassPaths.toFile(source.getLocation().toString().substring("file:".length()));
    Path realFile = Files.exists(file) ? file.toRealPath() : file;
    if (locations.stream().noneMatch(location -> location.file().equals(realFile))
        || isJarNewerThanJvm(realFile)) {
      throw new IOException(
          "class "
              + type.getName()
              + " was loaded from "
              + file
              + ", which has been replaced on the class path since the JVM started: restart the"
              + " application, or name the code with classPath(...)");
    }
  }

  /** A modification time in the future says nothing about a replacement. */
  private static boolean isJarNewerThanJvm(Path file) throws IOException {
    if (!Files.isRegularFile(file) || !LaunchOptions.areAvailable()) {
      return false;
    }
    long modifiedAt = Files.getLastModifiedTime(file).toMillis();
    return modifiedAt > ManagementFactory.getRuntimeMXBean().getStartTime()
        && modifiedAt <= System.currentTimeMillis();
  }
}
