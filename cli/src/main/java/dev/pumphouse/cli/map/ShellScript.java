package dev.pumphouse.cli.map;

import static dev.pumphouse.cli.map.CommandTemplate.PLACEHOLDER;

import dev.pumphouse.cli.map.ScriptAnalysis.Placeholder;
import dev.pumphouse.cli.map.ShellLexer.Word;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.regex.Pattern;

/**
 * Rewrites a --shell script to refer to its input, which is passed as $1 and never as script text.
 *
 * <p>The result is part of each input's fingerprint in a named batch. Changing it for a script that
 * already works would stop stored batches from resuming.
 */
final class ShellScript {
  /** Holds the input where $1 does not: in a function, and after set or shift. */
  private static final String INPUT_VARIABLE = "pumphouse_input";

  private static final Pattern SHELL_NAME = Pattern.compile("(.*/)?(a|ba|da|k|z)?sh");
  private static final Pattern SHELL_SCRIPT_OPTION = Pattern.compile("-[a-zA-Z]*c[a-zA-Z]*");

  private ShellScript() {}

  /** Throws {@link IllegalArgumentException} if the input would be dropped or read as code. */
  static String bindInput(String script) {
    ScriptAnalysis analysis = new ScriptAnalysis();
    ShellParser parser =
        new ShellParser(new ShellLexer(script, IntUnaryOperator.identity(), analysis), analysis);
    parser.parseCommands(/* inSubstitution= */ false);
    if (parser.endsInBackground) {
      throw new IllegalArgumentException(
          "the --shell script ends with &, and that command would be killed as the script exits:"
              + " remove the &, or add wait");
    }
    if (!analysis.placeholders.isEmpty() || analysis.readsInput) {
      analysis.commands.forEach(ShellScript::checkInputIsNotEvaluated);
      return replacePlaceholders(script, analysis);
    }
    if (analysis.readsReplacedParameters) {
      throw new IllegalArgumentException(
          "the --shell script reads $1 or $@ only after set or shift: write {} for the input");
    }
    return bindInput(appendPlaceholder(script, parser.appendOffset));
  }

  /** Adds {} as the last command's last argument, before any comment or here-document. */
  private static String appendPlaceholder(String script, int offset) {
    if (offset < 0) {
      throw new IllegalArgumentException(
          "the --shell script has no {} or $1, and does not end with a command that could take the"
              + " input as an argument: write {} where the input belongs");
    }
    String rest = script.substring(offset);
    return script.substring(0, offset) + " " + PLACEHOLDER + (rest.isBlank() ? "" : rest);
  }

  /** A {} that is the whole code, as in "eval {}", asks for the input to be run, and is allowed. */
  private static void checkInputIsNotEvaluated(List<Word> words) {
    String name = words.get(0).toLiteral();
    if (name.equals("eval") || name.equals("trap")) {
      checkCode(name, words.subList(1, words.size()));
    }
    // The shell may be an argument of another command, such as env, sudo or xargs.
    String shell = "";
    for (int index = 0; index + 1 < words.size(); index++) {
      String word = words.get(index).toLiteral();
      if (SHELL_NAME.matcher(word).matches()) {
        shell = word;
      } else if (!shell.isEmpty() && SHELL_SCRIPT_OPTION.matcher(word).matches()) {
        checkCode(shell + " " + word, List.of(words.get(index + 1)));
        shell = "";
      } else if (!word.startsWith("-") && !words.get(Math.max(0, index - 1)).text().endsWith("o")) {
        shell = ""; // An operand, and not the value of -o: later options are not the shell's.
      }
    }
  }

  private static void checkCode(String evaluator, List<Word> code) {
    boolean isWholeCode = code.size() == 1 && code.get(0).toLiteral().equals(PLACEHOLDER);
    if (!isWholeCode && code.stream().anyMatch(Word::hasPlaceholder)) {
      throw new IllegalArgumentException(
          "%s would read the input at {} as code: write \"$1\" inside single quotes%s"
              .formatted(
                  evaluator, evaluator.contains(" ") ? ", and add the arguments sh {}" : ""));
    }
  }

  private static String replacePlaceholders(String script, ScriptAnalysis analysis) {
    boolean needsVariable = analysis.isInputShadowed;
    // This form expands to exactly one word, both inside and outside double quotes.
    String parameter = needsVariable ? INPUT_VARIABLE : "1";
    String reference = "${" + parameter + "+\"$" + parameter + "\"}";
    StringBuilder code = new StringBuilder(needsVariable ? INPUT_VARIABLE + "=$1; " : "");
    int copied = 0;
    for (Placeholder placeholder : analysis.placeholders) {
      code.append(script, copied, placeholder.offset());
      code.append(placeholder.isSingleQuoted() ? "'" + reference + "'" : reference);
      copied = placeholder.offset() + PLACEHOLDER.length();
    }
    return code.append(script, copied, script.length()).toString();
  }
}
