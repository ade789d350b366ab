package dev.pumphouse.it.support;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.testkit.Proxy;
import java.io.File;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The class paths that tests give to applications and to workers. */
public final class ClassPaths {
  private ClassPaths() {}

  /** Uploading only this directory saves each session from hashing about a hundred jars. */
  public static Path getTestClassDirectory() {
    return Program.ROOT.resolve("it-tests/target/test-classes");
  }

  /** Returns the test classes and the jars of the distribution. */
  public static String getApplicationClassPath() {
    return getTestClassDirectory()
        + File.pathSeparator
        + Program.ROOT.resolve("cli/target/dist/lib")
        + "/*";
  }

  /** Sufficient for any lambda in a test class, whose methods may refer to the client's types. */
  public static List<Path> getWorkerClassPath() {
    return Stream.concat(
            Stream.of(getTestClassDirectory()),
            Stream.of(
                    Pumphouse.class, Proxy.class, Test.class, org.assertj.core.api.Assertions.class)
                .map(ClassPaths::getCodeLocation))
        .toList();
  }

  public static Path getCodeLocation(Class<?> type) {
    try {
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }
}
