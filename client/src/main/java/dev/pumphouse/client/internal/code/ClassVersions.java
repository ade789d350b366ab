package dev.pumphouse.client.internal.code;

import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Finds the Java version that an application was compiled for. Libraries do not count: they often
 * hold optional classes for a newer JDK, which would keep tasks from agents that can run them.
 */
final class ClassVersions {
  /** Every agent runs at least this version. */
  static final int OLDEST_JAVA_VERSION = 17;

  private static final int MAGIC = 0xCAFEBABE;

  /** A class file's major version is its Java version plus this number. */
  private static final int MAJOR_VERSION_OFFSET = 44;

  private ClassVersions() {}

  /**
   * Returns the Java version of the application's classes in {@code jar}, or zero if it has none.
   *
   * @param className a class of the application
   * @param isClassDirectory whether {@code jar} was packed from a directory, so that any of its
   *     classes is the application's
   */
  static int readJavaVersion(Path jar, String className, boolean isClassDirectory) {
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      ZipEntry entry = zip.getEntry(className.replace('.', '/') + ".class");
      if (entry == null && isClassDirectory) {
        entry = zip.stream().filter(ClassVersions::isOrdinaryClass).findFirst().orElse(null);
      }
      if (entry == null) {
        return 0;
      }
      DataInputStream header = new DataInputStream(zip.getInputStream(entry));
      // The minor version is in the upper half of the second word.
      return header.readInt() == MAGIC ? (header.readInt() & 0xFFFF) - MAJOR_VERSION_OFFSET : 0;
    } catch (IOException notAJar) {
      return 0; // A JVM ignores such an element of its class path too.
    }
  }

  /**
   * Returns the version that agents must have, or zero for any. With preview features they must
   * have exactly that version, but classes that are older than their JVM can use no such feature.
   */
  static int getRequiredVersion(int classVersion, int jvmVersion, List<String> workerOptions) {
    return classVersion < jvmVersion && workerOptions.contains("--enable-preview")
        ? 0
        : classVersion;
  }

  /** Excludes module-info.class, package-info.class and the versioned classes in META-INF. */
  private static boolean isOrdinaryClass(ZipEntry entry) {
    return entry.getName().endsWith(".class") && !entry.getName().contains("-");
  }
}
