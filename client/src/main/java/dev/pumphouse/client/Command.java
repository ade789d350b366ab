package dev.pumphouse.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.client.internal.ArgumentChecks;
import dev.pumphouse.common.protocol.NameValidator;
import dev.pumphouse.common.util.ByteText;
import dev.pumphouse.common.util.Truncation;
import dev.pumphouse.proto.CommandSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A program to run on an agent, with no JVM and no shell. Immutable. Arguments and variables reach
 * the program as UTF-8, in any locale. An unpaired surrogate from U+DC80 to U+DCFF stands for one
 * byte from 0x80 to 0xFF, for a file name that is not UTF-8.
 */
public final class Command {

  private static final int MAX_NAME_CHARS = 200;
  private static final Pattern PLAIN_WORD = Pattern.compile("[\\p{L}\\p{N}_.,:/=@%+{}-]+");

  final CommandSpec spec;

  private Command(CommandSpec.Builder spec) {
    this.spec = spec.build();
  }

  /** The program is looked up on the agent's PATH. Each argument arrives exactly as it is given. */
  public static Command of(String program, String... arguments) {
    return of(Stream.concat(Stream.of(program), Arrays.stream(arguments)).toList());
  }

  public static Command of(List<String> programAndArguments) {
    if (programAndArguments.isEmpty() || programAndArguments.get(0).isEmpty()) {
      throw new IllegalArgumentException("a command needs a program");
    }
    if (programAndArguments.stream().anyMatch(argument -> argument.indexOf('\0') >= 0)) {
      throw new IllegalArgumentException("a command's arguments cannot hold a NUL character");
    }
    return new Command(
        CommandSpec.newBuilder()
            .addAllArguments(programAndArguments.stream().map(ByteText::toWire).toList())
            .setGraceMillis(5000));
  }

  /**
   * Runs the script with /bin/sh. Pass data as {@code arguments}, which the script sees as $1, $2
   * and so on.
   */
  public static Command shell(String script, String... arguments) {
    return of(
        Stream.concat(Stream.of("/bin/sh", "-c", script, "sh"), Arrays.stream(arguments)).toList());
  }

  /** Adds a variable to the agent's environment. */
  public Command environment(String name, String value) {
    return new Command(spec.toBuilder().addEnvironment(NameValidator.checkVariable(name, value)));
  }

  /** The working directory, on the agent's host. Symbolic links are resolved for each attempt. */
  public Command directory(Path directory) {
    return new Command(spec.toBuilder().setDirectory(ByteText.toWire(directory)));
  }

  /** By default the input is empty. */
  public Command stdin(byte[] input) {
    return new Command(spec.toBuilder().setStdin(ByteString.copyFrom(input)));
  }

  public Command stdin(String input) {
    return stdin(input.getBytes(UTF_8));
  }

  /** The time from SIGTERM to SIGKILL, on a cancel or a timeout. The default is 5 s. */
  public Command grace(Duration grace) {
    return new Command(
        spec.toBuilder()
            .setGraceMillis(ArgumentChecks.toNonNegativeMillis("the grace period", grace)));
  }

  /** The command line, quoted for people to read, and truncated if it is long. */
  @Override
  public String toString() {
    return Truncation.abbreviate(
        spec.getArgumentsList().stream()
            .map(ByteText::fromWire)
            .map(Command::quoteWord)
            .collect(Collectors.joining(" ")),
        MAX_NAME_CHARS);
  }

  EncodedTask encodeTask() {
    return EncodedTask.ofCommand(spec, toString());
  }

  private static String quoteWord(String word) {
    if (!ByteText.isUnicode(word)) {
      return "$'" + ByteText.toPrintable(word.replace("\\", "\\\\").replace("'", "\\'")) + "'";
    }
    return PLAIN_WORD.matcher(word).matches() ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
