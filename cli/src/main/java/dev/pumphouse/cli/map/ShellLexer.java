package dev.pumphouse.cli.map;

import static dev.pumphouse.cli.map.CommandTemplate.PLACEHOLDER;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Splits shell text into tokens, as in POSIX's "Shell Command Language", sections 2.2 to 2.7. It
 * records each {} and each expansion of $1 that it passes.
 */
final class ShellLexer {
  private static final String WORD_DELIMITERS = " \t\n;&|()<>";
  private static final Pattern BLANKS_AND_COMMENT = Pattern.compile("(?:[ \t]|\\\\\n)*+(#[^\n]*)?");
  private static final Pattern OPERATOR =
      Pattern.compile("\\d*(<<<|<<-|<<|<&|<>|<|>>|>&|>\\||>)|;;|;&|&&|\\|\\||[;&|()\n]");
  private static final Pattern CLOSING_PARENTHESIS = Pattern.compile("[ \t]*\\)");
  private static final Pattern INPUT_PARAMETER = Pattern.compile("\\$([1@*]|\\{([@*]|#?1(?!\\d)))");

  /** The start of ${name:offset} or ${name[index]}. Where sh is bash, both evaluate arithmetic. */
  private static final Pattern ARITHMETIC_PARAMETER = Pattern.compile("\\w+(:[^-=+?]|\\[)");

  private static final Pattern PATTERN_PARAMETER = Pattern.compile("\\w+[#%]");

  /** {@code text} is as in the script, with its quotes. */
  record Word(String text, boolean hasPlaceholder) {
    /** The text without quote characters. Exact for the plain names that it is compared with. */
    String toLiteral() {
      return text.replaceAll("['\"\\\\]", "");
    }
  }

  private record HereDocument(String delimiter, boolean isQuoted, boolean stripsTabs) {}

  private final String text;

  /** Maps an offset in {@link #text}, which may be an excerpt, to one in the script. */
  private final IntUnaryOperator toScriptOffset;

  private final ScriptAnalysis analysis;

  /** The here-documents whose bodies start after the next newline. */
  private final List<HereDocument> pendingDocuments = new ArrayList<>();

  private int offset;

  ShellLexer(String text, IntUnaryOperator toScriptOffset, ScriptAnalysis analysis) {
    this.text = text;
    this.toScriptOffset = toScriptOffset;
    this.analysis = analysis;
  }

  static IllegalArgumentException newUnclosedException(String opener) {
    return new IllegalArgumentException("the --shell script has an unclosed " + opener);
  }

  int getOffset() {
    return offset;
  }

  /** Skips blanks and a comment. Returns whether a token follows. */
  boolean skipToToken() {
    readMatch(BLANKS_AND_COMMENT);
    return offset < text.length();
  }

  /** Returns "" if the next token is a word. A newline includes the here-documents after it. */
  String readOperator() {
    String operator = readMatch(OPERATOR);
    if (operator.equals("\n")) {
      pendingDocuments.forEach(this::readHereDocument);
      pendingDocuments.clear();
    }
    return operator;
  }

  Word readWord() {
    int start = offset;
    int placeholderCount = analysis.placeholders.size();
    while (offset < text.length() && WORD_DELIMITERS.indexOf(text.charAt(offset)) < 0) {
      readUnquotedPart();
    }
    return new Word(text.substring(start, offset), analysis.placeholders.size() > placeholderCount);
  }

  void readRedirectionTarget(String operator) {
    int operatorEnd = offset;
    skipToToken();
    Word target = readWord();
    if (target.text().isEmpty()) {
      offset = operatorEnd; // An appended input becomes the target.
    } else if (operator.matches("\\d*<<-?")) {
      if (target.hasPlaceholder()) {
        throw new IllegalArgumentException("{} cannot be in the delimiter of a here-document");
      }
      String delimiter = target.toLiteral();
      pendingDocuments.add(
          new HereDocument(delimiter, !delimiter.equals(target.text()), operator.endsWith("-")));
    }
  }

  /** After "(": skips the ")" of a function definition, if that is next. */
  boolean skipEmptyParentheses() {
    return !readMatch(CLOSING_PARENTHESIS).isEmpty();
  }

  /** After "(": skips the rest of "(( ))", if that is what it starts. */
  boolean skipArithmeticCommand() {
    if (!text.startsWith("(", offset)) {
      return false;
    }
    int end = offset;
    for (int depth = 0; end == offset || (depth > 0 && end < text.length()); end++) {
      depth += text.charAt(end) == '(' ? 1 : text.charAt(end) == ')' ? -1 : 0;
    }
    if (!text.startsWith(")", end)) {
      return false; // Nested subshells, as in "((a; b) | c)".
    }
    readArithmetic(/* depth= */ 1);
    return true;
  }

  private void readUnquotedPart() {
    boolean hasEscapes = skip("$'");
    if (hasEscapes || skip("'")) {
      readSingleQuoted(hasEscapes);
    } else if (skip("\"")) {
      readDoubleQuoted();
    } else {
      readExpandablePart(/* isQuoted= */ false);
    }
  }

  private void readSingleQuoted(boolean hasEscapes) {
    while (!skipCloser("'", "'")) {
      if (hasEscapes && text.startsWith(PLACEHOLDER, offset)) {
        throw new IllegalArgumentException(
            "{} cannot be inside $'...': close the quotes before it");
      }
      if (!readPlaceholder(/* isSingleQuoted= */ true)) {
        offset++;
      }
    }
  }

  private void readDoubleQuoted() {
    while (!skipCloser("\"", "\"")) {
      readExpandablePart(/* isQuoted= */ true);
    }
  }

  /** Reads one placeholder, expansion, escape sequence or plain character. */
  private void readExpandablePart(boolean isQuoted) {
    if (text.startsWith("$" + PLACEHOLDER, offset)) {
      throw new IllegalArgumentException(
          "${} is not valid: write {} for the input, ${1%.txt} for part of it, or \\${} for a"
              + " dollar sign before it");
    }
    if (isAt(INPUT_PARAMETER)) {
      analysis.recordParameterRead();
    }
    if (skip("$((")) {
      readArithmetic(/* depth= */ 2);
    } else if (skip("$(")) {
      new ShellParser(this, analysis).parseCommands(/* inSubstitution= */ true);
    } else if (skip("${")) {
      readParameterExpansion(isQuoted);
    } else if (skip("`")) {
      readBackquoted(isQuoted);
    } else if (skip("\\")) {
      if (offset == text.length()) {
        throw new IllegalArgumentException("the --shell script ends with a backslash");
      }
      offset++;
    } else if (!skip("$$") && !readPlaceholder(/* isSingleQuoted= */ false)) {
      offset++;
    }
  }

  private boolean readPlaceholder(boolean isSingleQuoted) {
    if (text.startsWith(PLACEHOLDER, offset)) {
      analysis.recordPlaceholder(toScriptOffset.applyAsInt(offset), isSingleQuoted);
    }
    return skip(PLACEHOLDER);
  }

  private void readParameterExpansion(boolean isQuoted) {
    if (text.startsWith(PLACEHOLDER, offset)) {
      throw new IllegalArgumentException(
          "{} is not a parameter name: write 1 in its place, as in ${1%.txt}");
    }
    int arithmetic = isAt(ARITHMETIC_PARAMETER) ? 1 : 0;
    // Outer double quotes make a single quote literal, except in a pattern.
    boolean hasSingleQuotes = !isQuoted || isAt(PATTERN_PARAMETER);
    analysis.arithmeticDepth += arithmetic;
    while (!skipCloser("}", "${")) {
      if (hasSingleQuotes || text.charAt(offset) == '"') {
        readUnquotedPart();
      } else {
        readExpandablePart(/* isQuoted= */ true);
      }
    }
    analysis.arithmeticDepth -= arithmetic;
  }

  /** Reads until {@code depth} open parentheses are closed. */
  private void readArithmetic(int depth) {
    analysis.arithmeticDepth++;
    while (depth > 0) {
      if (skipCloser(")", "((")) {
        depth--;
      } else if (skip("(")) {
        depth++;
      } else {
        readExpandablePart(/* isQuoted= */ true);
      }
    }
    analysis.arithmeticDepth--;
  }

  /** The shell removes one level of backslashes, and then parses the body as a script. */
  private void readBackquoted(boolean isQuoted) {
    StringBuilder body = new StringBuilder();
    List<Integer> scriptOffsets = new ArrayList<>();
    while (!skipCloser("`", "`")) {
      if (text.startsWith("\\", offset)
          && offset + 1 < text.length()
          && (isQuoted ? "$`\\\"" : "$`\\").indexOf(text.charAt(offset + 1)) >= 0) {
        offset++;
      }
      scriptOffsets.add(toScriptOffset.applyAsInt(offset));
      body.append(text.charAt(offset++));
    }
    ShellLexer lexer = new ShellLexer(body.toString(), scriptOffsets::get, analysis);
    new ShellParser(lexer, analysis).parseCommands(/* inSubstitution= */ false);
  }

  private void readHereDocument(HereDocument document) {
    String indent = document.stripsTabs() ? "\t*" : "";
    Matcher delimiter =
        Pattern.compile("(?md)^" + indent + Pattern.quote(document.delimiter()) + "$\n?|\\z")
            .matcher(text)
            .region(offset, text.length());
    int start = offset;
    var unused = delimiter.find(); // The pattern matches at the end of the text at the latest.
    String body = text.substring(start, delimiter.start());
    offset = delimiter.end();
    if (!document.isQuoted()) {
      ShellLexer lexer =
          new ShellLexer(body, index -> toScriptOffset.applyAsInt(start + index), analysis);
      while (lexer.offset < body.length()) {
        lexer.readExpandablePart(/* isQuoted= */ true);
      }
    } else if (body.contains(PLACEHOLDER)) {
      throw new IllegalArgumentException(
          "{} cannot be in a here-document whose delimiter is quoted, where the shell expands"
              + " nothing: remove the quotes from %s, or write { } for plain braces"
                  .formatted(document.delimiter()));
    }
  }

  /** Like {@link #skip}, but the end of the text is an error that names {@code opener}. */
  private boolean skipCloser(String closer, String opener) {
    if (offset == text.length()) {
      throw newUnclosedException(opener);
    }
    return skip(closer);
  }

  private boolean skip(String prefix) {
    boolean found = text.startsWith(prefix, offset);
    offset += found ? prefix.length() : 0;
    return found;
  }

  private boolean isAt(Pattern pattern) {
    return pattern.matcher(text).region(offset, text.length()).lookingAt();
  }

  /** Returns "" if {@code pattern} does not match at the offset. */
  private String readMatch(Pattern pattern) {
    Matcher matcher = pattern.matcher(text).region(offset, text.length());
    String match = matcher.lookingAt() ? matcher.group() : "";
    offset += match.length();
    return match;
  }
}
