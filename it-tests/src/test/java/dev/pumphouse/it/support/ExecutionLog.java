package dev.pumphouse.it.support;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;

/** A file to which any process can append lines, as evidence of what was executed. */
public record ExecutionLog(String file) implements Serializable {
  public static ExecutionLog create(Path directory, String name) {
    return new ExecutionLog(directory.resolve(name).toString());
  }

  /** Appends {@code entry} as a line, and returns {@code entry}. */
  @CanIgnoreReturnValue
  public <T> T append(T entry) throws IOException {
    Files.writeString(
        Path.of(file), entry + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    return entry;
  }

  public List<String> readLines() throws IOException {
    return Files.exists(Path.of(file)) ? Files.readAllLines(Path.of(file)) : List.of();
  }
}
