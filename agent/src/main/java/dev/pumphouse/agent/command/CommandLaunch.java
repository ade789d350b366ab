package dev.pumphouse.agent.command;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.agent.core.AssignedAttempt;
import dev.pumphouse.agent.process.Invocation;
import dev.pumphouse.agent.process.ProcessTrees;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.util.ByteText;
import dev.pumphouse.proto.CommandSpec;
import dev.pumphouse.proto.WorkerProfile;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A command, with its directory and program resolved on this host.
 *
 * @param location the real directory or, if the command names none, the real path of a program
 *     given by path
 */
record CommandLaunch(Invocation invocation, String location) {
  private static final String DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";
  private static final List<String> PROGRAM_SUFFIXES =
      File.separatorChar == '/' ? List.of("") : List.of("", ".exe");

  static CommandLaunch of(CommandSpec spec, AssignedAttempt attempt) throws IOException {
    if (spec.getArgumentsCount() == 0) {
      throw new IOException("CommandSpec.arguments is empty");
    }
    WorkerProfile profile = attempt.getWorkerConfig().profile;
    List<String> arguments = spec.getArgumentsList().stream().map(ByteText::fromWire).toList();
    List<String> variables = new ArrayList<>(profile.getEnvironmentList());
    variables.addAll(spec.getEnvironmentList());
    variables.add(
        "PUMPHOUSE_TASK=" + Protocol.formatTaskId(attempt.getSession().id, attempt.taskNumber));
    variables.add("PUMPHOUSE_ATTEMPT=" + attempt.attemptNumber);
    Map<String, String> environment = ProcessTrees.createCommandEnvironment(variables);

    Path directory = parsePath(profile.getDirectory()).resolve(parsePath(spec.getDirectory()));
    String directoryName = "";
    if (!directory.toString().isEmpty()) {
      directory = directory.toRealPath();
      directoryName = ByteText.fromPath(directory);
      environment.put("PWD", directoryName);
    }
    String program = arguments.get(0);
    String location = directoryName;
    String executable;
    if (program.contains("/") || program.contains(File.separator)) {
      Path given = directory.resolve(ByteText.toPath(program));
      Path resolved = resolveProgram(given);
      location = location.isEmpty() ? ByteText.fromPath(resolved) : location;
      // A script gets this as $0. Past a link such as "current", it must stay in one release.
      boolean hasLinks = !resolved.equals(given.toAbsolutePath().normalize());
      executable = hasLinks ? ByteText.fromPath(resolved) : program;
    } else {
      executable = searchPath(program, directory, environment.getOrDefault("PATH", DEFAULT_PATH));
    }
    return new CommandLaunch(
        new Invocation(executable, arguments, environment, directoryName),
        ByteText.toPrintable(location));
  }

  private static Path parsePath(String wire) {
    return ByteText.toPath(ByteText.fromWire(wire));
  }

  /**
   * Resolves links in the program's directory, but not a link that is the program itself: many
   * programs act on the name in argv[0].
   */
  private static Path resolveProgram(Path program) throws IOException {
    Path absolute = program.toAbsolutePath();
    if (!isExecutableFile(program)) {
      throw new IOException(
          absolute + (Files.exists(program) ? " is not an executable file" : " does not exist"));
    }
    return requireNonNull(absolute.getParent()).toRealPath().resolve(absolute.getFileName());
  }

  private static String searchPath(String program, Path directory, String path) throws IOException {
    for (String entry : path.split(File.pathSeparator, -1)) {
      for (String suffix : PROGRAM_SUFFIXES) {
        String candidate = (entry.isEmpty() ? "." : entry) + File.separator + program + suffix;
        if (isExecutableFile(directory.resolve(ByteText.toPath(candidate)))) {
          return candidate;
        }
      }
    }
    throw new IOException(
        "\"" + ByteText.toPrintable(program) + "\" was not found on the agent's PATH");
  }

  private static boolean isExecutableFile(Path path) {
    // In this order, since isExecutable creates an exception for each missing file.
    return Files.isRegularFile(path) && Files.isExecutable(path);
  }
}
