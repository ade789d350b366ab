package dev.pumphouse.it.support;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Blocks tasks until the test opens the latch. The latch is a file, so it does not depend on the
 * product.
 */
public record FileLatch(String file) implements Serializable {
  public static FileLatch create(Path directory, String name) {
    return new FileLatch(directory.resolve(name).toString());
  }

  public void open() throws IOException {
    Files.writeString(Path.of(file), "");
  }

  boolean isOpen() {
    return Files.exists(Path.of(file));
  }

  /** Waits until the latch is open, and then returns {@code value}. */
  public <T> T awaitAndReturn(T value) throws InterruptedException {
    while (!isOpen()) {
      Thread.sleep(5);
    }
    return value;
  }
}
