package dev.pumphouse.cli.map;

import dev.pumphouse.cli.map.ShellLexer.Word;
import java.util.ArrayList;
import java.util.List;

/** How a shell script uses its input. The lexer and the parser fill it in as they read. */
final class ScriptAnalysis {
  /** A {} at {@code offset} in the script. */
  record Placeholder(int offset, boolean isSingleQuoted) {}

  enum Compound {
    GROUP,
    LOOP,
    CASE,
    FUNCTION
  }

  /** In ascending order of offset. */
  final List<Placeholder> placeholders = new ArrayList<>();

  /** The words of each simple command, without assignments and redirections. */
  final List<List<Word>> commands = new ArrayList<>();

  /** Whether the script expands its own $1, $@ or $* while $1 is the input. */
  boolean readsInput;

  /** Whether it expands one of them after set or shift, when $1 may not be the input. */
  boolean readsReplacedParameters;

  /** Whether $1 may not be the input at some placeholder. */
  boolean isInputShadowed;

  // The constructs that enclose the current offset, including those outside a substitution.
  final List<Compound> enclosingCompounds = new ArrayList<>();
  int arithmeticDepth;

  private boolean parametersReplaced;

  void recordPlaceholder(int offset, boolean isSingleQuoted) {
    if (arithmeticDepth > 0) {
      throw new IllegalArgumentException(
          "{} cannot be inside $(( )), (( )), a substring offset or an array index, where the shell"
              + " would evaluate the input: use expr");
    }
    placeholders.add(new Placeholder(offset, isSingleQuoted));
    isInputShadowed |= enclosingCompounds.contains(Compound.FUNCTION) || parametersReplaced;
  }

  /** A function has positional parameters of its own. */
  void recordParameterRead() {
    if (!enclosingCompounds.contains(Compound.FUNCTION)) {
      readsInput |= !parametersReplaced;
      readsReplacedParameters |= parametersReplaced;
    }
  }

  void recordParameterReplacement() {
    if (!enclosingCompounds.contains(Compound.FUNCTION)) {
      parametersReplaced = true;
      // In a loop it also precedes the earlier placeholders of the next iteration.
      isInputShadowed |= enclosingCompounds.contains(Compound.LOOP) && !placeholders.isEmpty();
    }
  }
}
