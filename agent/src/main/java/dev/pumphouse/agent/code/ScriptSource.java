package dev.pumphouse.agent.code;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.common.util.Sha256;
import dev.pumphouse.proto.Kind;
import java.net.URI;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.tools.SimpleJavaFileObject;

/**
 * A script as a compilation unit. The class begins on the line where the imports end, so that every
 * line keeps its number, in errors and in stack traces.
 */
final class ScriptSource extends SimpleJavaFileObject {
  private static final Pattern PREAMBLE_TOKEN =
      Pattern.compile(
          "\\G(?:\\s++|//[^\\r\\n]*+|/\\*(?s:.*?)\\*/|(import\\s[\\p{L}\\p{N}_$.*\\s]++;))");

  final String className;
  private final String text;
  private final int bodyStart;
  private final String classHeader;

  ScriptSource(String script) {
    this(
        script.startsWith("\uFEFF") ? script.substring(1) : script,
        "Script_" + Sha256.computeHex(script.getBytes(UTF_8)).substring(0, 16));
  }

  private ScriptSource(String text, String className) {
    super(URI.create("script:///" + className + ".java"), Kind.SOURCE);
    this.className = className;
    this.text = text;
    bodyStart =
        PREAMBLE_TOKEN
            .matcher(text)
            .results()
            .filter(token -> token.group(1) != null)
            .mapToInt(MatchResult::end)
            .max()
            .orElse(0);
    // "if (true)" makes the return that follows legal whether or not the script has its own.
    classHeader =
        "import dev.pumphouse.task.*; public final class "
            + className
            + " implements dev.pumphouse.task.Task<Object> { public Object"
            + " run(dev.pumphouse.task.TaskContext runtime) throws Exception { if (true) {";
  }

  @Override
  public CharSequence getCharContent(boolean ignoreEncodingErrors) {
    return text.substring(0, bodyStart)
        + classHeader
        + text.substring(bodyStart)
        + "\n} return null; } }";
  }

  /** Turns a position in the compilation unit into "line 3, column 7". */
  String describePosition(long position) {
    long scriptOffset =
        position < bodyStart ? position : Math.max(bodyStart, position - classHeader.length());
    String precedingText =
        text.substring(0, (int) Math.max(0, Math.min(scriptOffset, text.length())));
    String[] lines = precedingText.split("\r\n|\r|\n", -1);
    String lastLine = lines[lines.length - 1];
    return "line "
        + lines.length
        + ", column "
        + (lastLine.codePointCount(0, lastLine.length()) + 1);
  }
}
