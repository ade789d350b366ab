package dev.pumphouse.cli.map;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ShellScriptTest {
  private static final String INPUT = "a  'b' \"c\" $(echo no) `echo no` * ; \\ {} $1";

  /** /bin/sh is dash on some hosts, and bash on others. */
  private static final List<String> SHELLS = List.of("sh", "bash --posix");

  private static String runScript(String shell, String script, String input) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(shell.split(" ")).redirectErrorStream(true);
    builder.command().addAll(List.of("-c", ShellScript.bindInput(script), "sh", input));
    Process process = builder.start();
    process.getOutputStream().close();
    return new String(process.getInputStream().readAllBytes(), UTF_8).stripTrailing();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        // The input is appended.
        "printf '[%s]' # note",
        "printf '[%s]' # not {} or $1, and it's unquoted\n\n# another\n",
        "printf '[%s]' \\\n",
        "printf '[%s]' 2>&1",
        ": a#b;#{}\nprintf '[%s]'",
        ": '$1' \\$1 \"\\$1\" ${10} \\{} $$1; printf '[%s]'",
        "printf '[%s]' <<EOF\nit's\nEOF",
        "printf '[%s]' <<'EOF'\n$1\nEOF\n",
        "show() { printf '[%s]' \"$1\"; }; show",
        "show () ( printf '[%s]' \"$@\" )\nshow",
        "sh -c 'printf \"[%s]\" \"$1\"' sh",
        "true & wait; X=1 printf '[%s]'",
        // The script reads its own parameters.
        "printf '[%s]' \"$@\"",
        "printf '[%s]' \"${1%.txt}\";",
        "f() { :; }; printf '[%s]' \"$1\"",
        "for each do printf '[%s]' \"$each\"; done",
        "for each; do printf '[%s]' \"$each\"; done",
        "set -- '[%s]' \"$@\"; printf \"$@\"",
        "set -eu -o noglob; printf '[%s]' \"$1\"",
        "trap 'printf \"[%s]\" \"$1\"' EXIT",
        "eval 'printf \"[%s]\" \"$1\"'",
        "cat <<EOF\n[$1]\nEOF",
        // Placeholders.
        "printf '[%s]' {};",
        "printf '[%s]' {} & wait",
        "printf '[%s]' ${x:-{}}",
        "printf '[%s]' ${x:-'{}'}",
        "printf '[%s]' \"${x:-{}}\"",
        "printf '[%s]' \"${x:-\"{}\"}\"",
        ": \"${x:-it}\" ${x:- #}; printf '[%s]' '{}'",
        "x={}{}; printf '[%s]' \"${x#{}}\"",
        "x={}{}; printf '[%s]' \"${x%'{}'}\"",
        "printf '[%s]' \"`printf %s '{}'`\"",
        "printf '[%s]' \"`: \\\"it's\\\"; printf %s \\\"{}\\\"`\"",
        "x=`y=\\`printf %s '{}'\\`; printf %s \"$y\"`; printf '[%s]' \"$x\"",
        "printf '[%s]' \"$(case a in a) printf %s '{}';; (b|c) ;; esac)\"",
        "printf '[%s]' \"$( (printf %s '{}') # it's )\n)\"",
        "((printf '[%s]' {}) | cat)",
        "cat <<EOF\n[{}]\nEOF",
        "tr -d '#' <<-EOF\n\t#[{}]\n\tEOF",
        "sed \"s/^'//\" <<EOF\n'[{}]\nEOF",
        ": <<A <<'B'\nit's\nA\n\"\nB\nprintf '[%s]' '{}'",
        "cat <<EOF\n[$(printf %s '{}')]\nEOF",
        "show() { printf '[%s]' {}; }; show other",
        "show() if true; then { :; }; printf '[%s]' '{}'; fi; show",
        "set -- other; printf '[%s]' {}",
        "eval set -- other; printf '[%s]' {}",
        "shift; printf '[%s]'",
        "for i in 1 2; do x={}; set -- other; done; printf '[%s]' \"$x\"",
        "sh -c 'printf \"[%s]\" \"$1\"' sh {}"
      })
  void inputArrivesOnceAndUnchanged(String script) throws IOException {
    for (String shell : SHELLS) {
      assertThat(runScript(shell, script, INPUT)).as(shell).isEqualTo("[" + INPUT + "]");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"eval", "eval \"{}\"", "sh -c {}"})
  void inputRunsWhenItIsTheWholeCode(String script) throws IOException {
    assertThat(runScript("sh", script, "echo a; echo b")).isEqualTo("a\nb");
  }

  @Test
  void inputCanBeTheTargetOfTheLastRedirection() throws IOException {
    assertThat(runScript("sh", "wc -c <", "/dev/null").strip()).isEqualTo("0");
  }

  static Stream<Arguments> listRejectedScripts() {
    String noCommand = "write {} where the input belongs";
    return Stream.of(
        arguments("", noCommand),
        arguments("# {}", noCommand),
        arguments("echo a; # note", noCommand),
        arguments("echo a &&\n", noCommand),
        arguments("echo a; X=1", noCommand),
        arguments("echo a; 2>/dev/null", noCommand),
        arguments("echo a; !", noCommand),
        arguments("(echo a)", noCommand),
        arguments("if true; then echo a; fi >out", noCommand),
        arguments("f() { echo $1; }", noCommand),
        arguments("set -- a; echo $1", "after set or shift"),
        arguments("gzip {} & # note\n", "ends with &"),
        arguments("echo \\", "backslash"),
        arguments("echo '{}", "unclosed '"),
        arguments("echo \"$(echo {}", "unclosed $("),
        arguments("echo ${}", "${} is not valid"),
        arguments("echo ${{}%.txt}", "${1%.txt}"),
        arguments("echo $'\\t{}'", "$'...'"),
        arguments("(( {} > 1 ))", "evaluate the input"),
        arguments("echo ${x:{}}", "evaluate the input"),
        arguments("cat <<'EOF'\n{}\nEOF", "delimiter is quoted"),
        arguments("cat <<\\EOF\n{}\nEOF", "delimiter is quoted"),
        arguments("cat <<{}", "delimiter"),
        arguments("eval echo", "eval would read the input"),
        arguments("trap 'rm {}' EXIT", "trap would read the input"),
        arguments("env /bin/bash -o pipefail -ec 'cat {}'", "bash -ec would read the input"));
  }

  @ParameterizedTest
  @MethodSource("listRejectedScripts")
  void scriptThatWouldDropOrEvaluateTheInputIsRejected(String script, String cause) {
    assertThatThrownBy(() -> ShellScript.bindInput(script))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(cause);
  }

  /** Stored batches hold fingerprints of this text. */
  @Test
  void rewrittenTextIsStable() {
    assertThat(ShellScript.bindInput("wc -l \n")).isEqualTo("wc -l ${1+\"$1\"}");
    assertThat(ShellScript.bindInput("set -e; f() { shift; }; f '{}' \"{}\" # {}\n"))
        .isEqualTo("set -e; f() { shift; }; f ''${1+\"$1\"}'' \"${1+\"$1\"}\" # {}\n");
  }
}
