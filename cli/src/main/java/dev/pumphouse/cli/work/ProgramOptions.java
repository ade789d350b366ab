package dev.pumphouse.cli.work;

import dev.pumphouse.client.Command;
import dev.pumphouse.common.util.ByteText;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;

/** The options for starting a program on an agent. */
public final class ProgramOptions {
  @Option(
      names = "--shell",
      description =
          "Join the command's arguments into a script for /bin/sh. By default no shell reads them.")
  public boolean shell;

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      converter = DirectoryConverter.class,
      description = "The working directory, on the agent's host.")
  public @Nullable Path directory;

  @Option(
      names = "--grace",
      paramLabel = "DURATION",
      description = "From SIGTERM to SIGKILL, on a cancel or a timeout. Default: 5s.")
  public @Nullable Duration grace;

  /** Only the agent opens the directory, so its name may be any bytes. */
  static final class DirectoryConverter implements ITypeConverter<Path> {
    @Override
    public Path convert(String argument) {
      return ByteText.toPath(argument);
    }
  }

  /** Builds the command for {@code commandLine}, without its working directory. */
  public Command buildCommand(List<String> commandLine) {
    return applyGrace(
        shell ? Command.shell(String.join(" ", commandLine)) : Command.of(commandLine));
  }

  public Command applyGrace(Command command) {
    return grace == null ? command : command.grace(grace);
  }

  public Command applyDirectory(Command command) {
    return directory == null ? command : command.directory(directory);
  }
}
