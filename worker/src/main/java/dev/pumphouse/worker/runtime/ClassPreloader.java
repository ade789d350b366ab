package dev.pumphouse.worker.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;

/** Loads the classes that a task is expected to need, one at a time, and initialises none. */
final class ClassPreloader {
  private final ClassLoader loader;
  private final String names;
  private int offset;

  /** {@code file} has one internal class name on each line. */
  ClassPreloader(String file, ClassLoader loader) {
    this.loader = loader;
    this.names = readNames(file);
  }

  private static String readNames(String file) {
    try (InputStream in = new FileInputStream(file)) {
      return new String(in.readAllBytes(), UTF_8).replace('/', '.');
    } catch (IOException evicted) {
      return "";
    }
  }

  /** Returns false if no class is left. */
  boolean loadNextClass() {
    int end = names.indexOf('\n', offset);
    if (end < 0) {
      return false;
    }
    try {
      Class.forName(names.substring(offset, end).strip(), /* initialize= */ false, loader);
    } catch (ClassNotFoundException | LinkageError | RuntimeException e) {
      // A task that needs the class gets the same error, and reports it.
    }
    offset = end + 1;
    return true;
  }
}
