package dev.pumphouse.it.examples;

import dev.pumphouse.it.support.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Starts the built examples in the same way as bin/example. */
final class Examples {
  static final Path JAR = Program.ROOT.resolve("examples/target/lib/pumphouse-examples.jar");

  private Examples() {}

  static ProcessBuilder createExampleCommand(Object... arguments) {
    return createJavaCommand(List.of("-jar", JAR), arguments);
  }

  static ProcessBuilder createJavaCommand(List<Object> program, Object... arguments) {
    ProcessBuilder builder = new ProcessBuilder(Program.JAVA, Program.C1_ONLY_OPTION);
    Stream.concat(program.stream(), Arrays.stream(arguments))
        .map(Object::toString)
        .forEach(builder.command()::add);
    builder.environment().put("LC_ALL", "C.UTF-8");
    return builder;
  }

  static List<String> listFileNames(Path directory) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.map(file -> file.getFileName().toString()).sorted().toList();
    }
  }
}
