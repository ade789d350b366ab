package dev.pumphouse.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.embedded.Embedded;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

@Command(
    name = "classpath",
    description =
        "Print the class path that an application needs: the client, and the embedded cluster.")
final class ClasspathCommand implements Callable<Integer> {
  @Override
  public Integer call() throws IOException, URISyntaxException {
    Path embedded =
        Path.of(Embedded.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    try (InputStream list = requireNonNull(Embedded.class.getResourceAsStream("libraries.txt"))) {
      Stream<Path> libraries =
          Arrays.stream(new String(list.readAllBytes(), UTF_8).strip().split(","))
              .map(entry -> embedded.resolveSibling(Path.of(entry).getFileName()));
      System.out.println(
          Stream.concat(Stream.of(embedded), libraries)
              .map(Path::toString)
              .collect(Collectors.joining(File.pathSeparator)));
    }
    return ExitCode.OK;
  }
}
