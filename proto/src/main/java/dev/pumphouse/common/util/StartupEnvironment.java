package dev.pumphouse.common.util;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The environment that this program was started with, in order, as {@link ByteText}. {@link
 * System#getenv} has lost the bytes that the locale cannot decode and, under the {@code pumphouse}
 * launcher, whatever that shell script dropped or changed.
 */
public final class StartupEnvironment {
  /** The launcher saves its /proc/PID/environ in Base64, in variables numbered from 0. */
  private static final String SAVED_PREFIX = "PUMPHOUSE_ENVIRON_";

  public static final Map<String, String> VARIABLES = Collections.unmodifiableMap(readVariables());

  private StartupEnvironment() {}

  private static Map<String, String> readVariables() {
    Map<String, String> variables = new LinkedHashMap<>();
    try {
      for (String variable : ByteText.decodeAll(readBlock())) {
        int equals = variable.indexOf('=');
        if (equals > 0) {
          variables.putIfAbsent(variable.substring(0, equals), variable.substring(equals + 1));
        }
      }
      return variables;
    } catch (IOException noProcFileSystem) {
      return System.getenv();
    }
  }

  private static byte[] readBlock() throws IOException {
    StringBuilder saved = new StringBuilder();
    for (int index = 0; System.getenv(SAVED_PREFIX + index) != null; index++) {
      saved.append(System.getenv(SAVED_PREFIX + index));
    }
    if (!saved.isEmpty()) {
      return Base64.getDecoder().decode(saved.toString());
    }
    try (InputStream block = new FileInputStream("/proc/self/environ")) {
      return block.readAllBytes();
    }
  }
}
