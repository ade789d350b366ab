package dev.pumphouse.agent.process;

import dev.pumphouse.common.util.ByteText;
import dev.pumphouse.worker.runtime.WorkerSettings;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.CharsetEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;

/**
 * Writes a JVM's options to an argument file. Unlike a command line, that has no length limit, and
 * other users cannot read the secrets in it.
 */
final class ArgumentFile {

  private ArgumentFile() {}

  /**
   * Writes {@code options} to {@code file}. The launcher's locale can mangle a property that is not
   * ASCII, so those also go to {@code propertiesFile}, which the worker loads as it starts.
   */
  static void writeOptions(List<String> options, Path file, Path propertiesFile)
      throws IOException {
    CharsetEncoder encoder = ByteText.NATIVE_CHARSET.newEncoder();
    StringBuilder text = new StringBuilder();
    Properties exactProperties = new Properties();
    for (String option : options) {
      boolean encodable = option.indexOf('\0') < 0 && encoder.canEncode(option);
      int equalsIndex = option.indexOf('=');
      if (option.startsWith("-D") && equalsIndex > 0) {
        String name = option.substring("-D".length(), equalsIndex);
        if (encodable && ByteText.isAscii(option)) {
          exactProperties.remove(name);
        } else {
          exactProperties.put(name, option.substring(equalsIndex + 1));
        }
      } else if (!encodable) {
        throw new IOException(
            "the JVM option "
                + option
                + " cannot be encoded in the agent's locale, "
                + ByteText.NATIVE_CHARSET);
      }
      if (encodable) {
        appendQuoted(option, text);
      }
    }
    if (!exactProperties.isEmpty()) {
      try (OutputStream out = Files.newOutputStream(propertiesFile)) {
        exactProperties.store(out, null);
      }
      appendQuoted("-D" + WorkerSettings.PROPERTIES_FILE_PROPERTY + "=" + propertiesFile, text);
    }
    Files.writeString(file, text, ByteText.NATIVE_CHARSET);
  }

  private static void appendQuoted(String option, StringBuilder text) {
    String escaped =
        option
            .replace("\\", "\\\\")
            .replace("\"", "\\\"")
            .replace("\n", "\\n")
            .replace("\r", "\\r");
    text.append('"').append(escaped).append("\"\n");
  }
}
