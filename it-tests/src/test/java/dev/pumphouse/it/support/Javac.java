package dev.pumphouse.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** Runs the system Java compiler in the tests' JVM. */
public final class Javac {
  private Javac() {}

  /**
   * Runs javac with {@code arguments} and no annotation processing, and asserts that it succeeds.
   */
  public static void compile(Object... arguments) {
    String[] commandLine =
        Stream.concat(Stream.of("-proc:none"), Stream.of(arguments).map(Object::toString))
            .toArray(String[]::new);
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, commandLine)).isZero();
  }
}
