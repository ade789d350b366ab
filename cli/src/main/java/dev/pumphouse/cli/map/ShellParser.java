package dev.pumphouse.cli.map;

import dev.pumphouse.cli.map.ScriptAnalysis.Compound;
import dev.pumphouse.cli.map.ShellLexer.Word;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Follows one command list of a POSIX shell script, far enough to tell what $1 means at each point
 * and where a last argument could be added. Syntax errors are left to the shell.
 */
final class ShellParser {
  private static final Pattern ASSIGNMENT = Pattern.compile("(?s)[A-Za-z_]\\w*\\+?=.*");

  /** Matches the options of set that leave the positional parameters alone. */
  private static final Pattern SET_OPTIONS =
      Pattern.compile("set( [-+][a-zA-Z]*o \\w+| [-+][a-zA-Z]+)*");

  private static final Pattern DEFERRED_READ = Pattern.compile("\\$\\{?[1@*]");
  private static final Pattern DEFERRED_REPLACEMENT = Pattern.compile("\\b(set|shift)\\b");

  /** What the next word is. */
  private enum Expected {
    COMMAND,
    FUNCTION_NAME,
    LOOP_VARIABLE,
    LOOP_IN,
    LOOP_WORDS,
    CASE_SUBJECT,
    CASE_PATTERN
  }

  private final ShellLexer lexer;
  private final ScriptAnalysis analysis;
  private final Deque<Compound> compounds = new ArrayDeque<>();
  private final List<Word> words = new ArrayList<>();
  private Expected expected = Expected.COMMAND;

  /** The offset at which the last command can take another argument, or -1. */
  int appendOffset = -1;

  boolean endsInBackground;

  ShellParser(ShellLexer lexer, ScriptAnalysis analysis) {
    this.lexer = lexer;
    this.analysis = analysis;
  }

  /** Reads to the end of the text or, inside $( ), past the closing parenthesis. */
  void parseCommands(boolean inSubstitution) {
    while (lexer.skipToToken()) {
      String operator = lexer.readOperator();
      if (operator.equals("\n")) {
        if (expected != Expected.LOOP_IN) {
          endCommand();
        }
        continue;
      }
      endsInBackground = operator.equals("&");
      if (operator.isEmpty()) {
        handleWord(lexer.readWord());
        appendOffset = words.isEmpty() ? -1 : lexer.getOffset();
      } else if (operator.contains("<") || operator.contains(">")) {
        lexer.readRedirectionTarget(operator);
        appendOffset = words.isEmpty() ? -1 : lexer.getOffset();
      } else if (operator.equals(")") && inSubstitution && compounds.isEmpty()) {
        endCommand();
        return;
      } else {
        handleOperator(operator);
        appendOffset = -1;
      }
    }
    if (inSubstitution) {
      throw ShellLexer.newUnclosedException("$(");
    }
    endCommand();
  }

  private void handleOperator(String operator) {
    if (expected == Expected.CASE_PATTERN) {
      expected = operator.equals(")") ? Expected.COMMAND : expected;
    } else if (operator.equals("(") && lexer.skipEmptyParentheses()) {
      words.clear();
      beginFunction();
    } else if (operator.equals("(") && lexer.skipArithmeticCommand()) {
      expected = Expected.COMMAND;
    } else {
      endCommand();
      switch (operator) {
        case "(" -> openCompound(Compound.GROUP);
        case ")" -> closeCompound();
        case ";;", ";&" -> expected = Expected.CASE_PATTERN;
        default -> {}
      }
    }
  }

  private void handleWord(Word word) {
    String text = word.text();
    switch (expected) {
      case COMMAND -> {
        if (!words.isEmpty() || !(handleReservedWord(text) || ASSIGNMENT.matcher(text).matches())) {
          words.add(word);
        }
      }
      case FUNCTION_NAME -> {
        beginFunction();
        expected = Expected.COMMAND;
      }
      case LOOP_VARIABLE -> expected = Expected.LOOP_IN;
      case LOOP_IN -> {
        if (text.equals("in")) {
          expected = Expected.LOOP_WORDS;
        } else {
          endCommand();
        }
      }
      case LOOP_WORDS -> {}
      case CASE_SUBJECT -> expected = text.equals("in") ? Expected.CASE_PATTERN : expected;
      case CASE_PATTERN -> {
        if (text.equals("esac")) {
          closeCompound();
          expected = Expected.COMMAND;
        }
      }
    }
  }

  /** Returns whether {@code text} is a reserved word. */
  private boolean handleReservedWord(String text) {
    switch (text) {
      case "{", "if" -> openCompound(Compound.GROUP);
      case "while", "until" -> openCompound(Compound.LOOP);
      case "for" -> {
        openCompound(Compound.LOOP);
        expected = Expected.LOOP_VARIABLE;
      }
      case "case" -> {
        openCompound(Compound.CASE);
        expected = Expected.CASE_SUBJECT;
      }
      case "}", "fi", "done", "esac" -> closeCompound();
      case "function" -> expected = Expected.FUNCTION_NAME;
      case "!", "then", "elif", "else", "do" -> {}
      default -> {
        return false;
      }
    }
    return true;
  }

  /** The function ends with the next command, compound or simple. */
  private void beginFunction() {
    if (compounds.peek() != Compound.FUNCTION) { // "function name()" begins it twice.
      openCompound(Compound.FUNCTION);
    }
  }

  private void openCompound(Compound compound) {
    compounds.push(compound);
    analysis.enclosingCompounds.add(compound);
  }

  private void closeCompound() {
    if (!compounds.isEmpty()) {
      analysis.enclosingCompounds.remove(compounds.pop());
      endFunction();
    }
  }

  private void endFunction() {
    if (compounds.peek() == Compound.FUNCTION) {
      closeCompound();
    }
  }

  private void endCommand() {
    if (expected == Expected.LOOP_IN) {
      analysis.recordParameterRead(); // "for name" with no "in" iterates over "$@".
    }
    if (expected == Expected.LOOP_IN || expected == Expected.LOOP_WORDS) {
      expected = Expected.COMMAND;
    }
    if (!words.isEmpty()) {
      recordCommand();
      words.clear();
      endFunction();
    }
  }

  private void recordCommand() {
    analysis.commands.add(List.copyOf(words));
    String text = String.join(" ", words.stream().map(Word::text).toList());
    String name = words.get(0).toLiteral();
    boolean isEvaluated = name.equals("eval") || name.equals("trap");
    if (isEvaluated && DEFERRED_READ.matcher(text).find()) {
      analysis.recordParameterRead();
    }
    if (name.equals("shift")
        || (name.equals("set") && !SET_OPTIONS.matcher(text).matches())
        || (name.equals("eval") && DEFERRED_REPLACEMENT.matcher(text).find())) {
      analysis.recordParameterReplacement();
    }
  }
}
