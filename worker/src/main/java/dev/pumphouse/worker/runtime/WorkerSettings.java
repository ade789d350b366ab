package dev.pumphouse.worker.runtime;

import dev.pumphouse.worker.function.JvmDefaults;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;

/** Applies the application's settings that a JVM option cannot express exactly. */
public final class WorkerSettings {
  /** Names a file of system properties that are not ASCII. */
  public static final String PROPERTIES_FILE_PROPERTY = "pumphouse.properties";

  /** Leads nowhere, and hides from CDS the class directory whose path it is inserted into. */
  public static final String CLASS_PATH_DETOUR = "pumphouse-absent/..";

  private WorkerSettings() {}

  /** A worker calls this as it starts, before any code of the application runs. */
  static void applySettings() throws IOException {
    String file = System.clearProperty(PROPERTIES_FILE_PROPERTY);
    if (file != null) {
      try (InputStream in = new FileInputStream(file)) {
        System.getProperties().load(in);
      }
    }
    String classPath = System.getProperty("java.class.path");
    System.setProperty("java.class.path", classPath.replace("/" + CLASS_PATH_DETOUR, ""));
    JvmDefaults.applyInitialDefaults();
  }
}
