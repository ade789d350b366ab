package dev.pumphouse.cli.map;

import dev.pumphouse.client.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Builds the command for one input line. */
final class CommandTemplate {
  static final String PLACEHOLDER = "{}";

  private CommandTemplate() {}

  /**
   * The line replaces each {} inside {@code arguments} or, if there is none, becomes the last
   * argument.
   */
  static Function<String, Command> ofArguments(List<String> arguments) {
    List<String> pattern = new ArrayList<>(arguments);
    if (arguments.stream().noneMatch(argument -> argument.contains(PLACEHOLDER))) {
      pattern.add(PLACEHOLDER);
    }
    return line ->
        Command.of(pattern.stream().map(argument -> argument.replace(PLACEHOLDER, line)).toList());
  }

  /** The line is the script's $1, and each {} becomes a reference to it. */
  static Function<String, Command> ofScript(String script) {
    String code = ShellScript.bindInput(script);
    return line -> Command.shell(code, line);
  }
}
