package dev.pumphouse.cli.map;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommandTemplateTest {
  private static final String LINE = "a  'b' \"c\" $(echo no) `echo no` * ; \\";

  /** Makes a real shell parse the command's quoted form and run the command. */
  private static String runScript(String script) throws IOException {
    String command = CommandTemplate.ofScript(script).apply(LINE).toString();
    Process shell = new ProcessBuilder("sh", "-c", command).redirectErrorStream(true).start();
    return new String(shell.getInputStream().readAllBytes(), UTF_8);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "printf '[%s]'",
        "printf '[%s]' {}",
        "printf '[%s]' \"{}\"",
        "printf '[%s]' '{}'",
        "printf '[%s]' \"$1\"",
        "printf '[%s]' \"$(printf %s '{}')\"",
        ": \"it's\" \\' $((1 + (2))); printf '[%s]' {}",
        "# it's a comment\nprintf '[%s]' {}"
      })
  void lineReachesTheScriptAsOneUnexpandedWord(String script) throws IOException {
    assertThat(runScript(script)).isEqualTo("[" + LINE + "]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"echo $(({} + 1))", "echo start;", "echo start |"})
  void scriptThatWouldEvaluateTheLineIsRejected(String script) {
    assertThatThrownBy(() -> CommandTemplate.ofScript(script))
        .isInstanceOf(IllegalArgumentException.class);
  }
}
