package dev.pumphouse.it.cli.map;

import static dev.pumphouse.it.cli.CliExtension.assertRejected;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.cli.CliExtension;
import dev.pumphouse.it.cli.CliExtension.Target;
import dev.pumphouse.it.support.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Compares commands with the same ones under the real xargs. Bash supplies the raw bytes. */
class XargsParityIT {
  @RegisterExtension static final CliExtension CLI = new CliExtension();

  /** Each input is a program, which is called with the same arguments. */
  private static final String COMPARISON_SCRIPT =
      """
      greet() { echo "hello $1"; }
      export -f greet
      printf 'cat /proc/$$/cmdline\\n' >no-interpreter
      printf '#!/bin/sh\\necho "$0"\\n' >$'caf\\351'
      chmod +x no-interpreter $'caf\\351'
      printf 'ERROR caf\\351\\n' >log
      start() {
        env -i --default-signal $LOCALE PATH="$PATH" JAVA_HOME="$JAVA_HOME" HOME="$HOME" \\
          db.password='a b' RAW=$'\\377\\n' $'n\\351=1' EMPTY= IFS=x OPTIND=7 PWD=/stale SHLVL=5 _=x \\
          LARGE="$(printf %0100000d 0)" "BASH_FUNC_greet%%=$(printenv 'BASH_FUNC_greet%%')" "$@"
      }
      compare() {
        printf '%s\\0' "${inputs[@]}" | start xargs -0 -n 1 "$@" >>expected
        printf '%s\\0' "${inputs[@]}" | start "${pumphouse[@]}" map -0 -k -- "$@" >>actual
      }
      inputs=(/proc/self/environ /proc/self/cmdline)
      compare cat
      inputs=($'caf\\351' $'\\357\\273\\277é\\r\\n' ' ')
      compare ./no-interpreter '' $'\\377'
      inputs=(x)
      compare ./$'caf\\351'
      inputs=(/proc/self/status)
      # Signals 1 to 28. The test's JVM leaves glibc's own two, 32 and 33, ignored in its children.
      compare sed -nE '/^SigBlk/p; s/^(SigIgn:).*(.{7})$/\\1\\2/p'
      inputs=('greet you' 'grep ERROR log' 'ls /proc/$$/fd; :')
      compare bash -c
      """;

  @TempDir Path directory;

  /** In {@code script}, the array {@code pumphouse} holds the command under test. */
  private Program runBash(Target target, String script) throws IOException {
    Path file = Files.writeString(directory.resolve("test.bash"), "pumphouse=(\"$@\")\n" + script);
    ProcessBuilder builder = CLI.createCommand(target).directory(directory.toFile());
    builder.command().addAll(0, List.of("bash", "-e", file.toString()));
    return CLI.run(builder);
  }

  private String readBytes(String name) throws IOException {
    return Files.readString(directory.resolve(name), ISO_8859_1).replace("0".repeat(1000), "0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "LC_ALL=C"})
  void commandSeesTheSameProcessStateUnderMapAndXargs(String locale) throws IOException {
    runBash(Target.EMBEDDED, "LOCALE=" + locale + "\n" + COMPARISON_SCRIPT).awaitSuccess();

    assertThat(readBytes("actual").replaceAll("PUMPHOUSE_(TASK|ATTEMPT|MARK)=[^\0]*\0", ""))
        .isEqualTo(readBytes("expected"))
        .contains("db.password=a b\0", "SigIgn:0000000\n", "hello you\n", "ERROR café\n");
  }

  @ParameterizedTest
  @EnumSource
  void argumentsDirectoryAndVariablesAreBytes(Target target) throws IOException {
    String script =
        """
        name=$'caf\\351'
        mkdir "$name"
        INHERITED=$name "${pumphouse[@]}" exec --dir "$PWD/$name" -e "GIVEN=$name" -e INHERITED -- \\
          sh -c 'echo "$1 $GIVEN $INHERITED $(basename "$(pwd -P)")"' sh "$name" >actual
        for run in first resumed; do
          echo "$name" | "${pumphouse[@]}" map --name bytes --dir "$PWD/$name" -- echo >>actual
        done
        """;

    runBash(target, script).awaitSuccess();

    assertThat(readBytes("actual")).isEqualTo("café café café café\ncafé\n");
  }

  @Test
  void inputFileThatJavaCannotNameIsRejected() throws IOException {
    Program map = runBash(Target.EMBEDDED, "LC_ALL=C \"$@\" map --input $'caf\\351' echo");

    assertRejected(map, 2, "caf\\351 is not valid UTF-8");
  }

  @Test
  void containersFirstProcessChangesNeitherEnvironmentNorSignals() throws IOException {
    String script =
        """
        init=%s/deploy/docker/init
        ln -s "$2" pumphouse
        env -i PATH="$PWD:$PATH" JAVA_HOME="$JAVA_HOME" db.password=1 \\
          sh "$init" pumphouse exec -- env | cut -d= -f1
        env --default-signal sh "$init" grep SigIgn /proc/self/status | tail -c 8
        """
            .formatted(System.getProperty("pumphouse.root"));

    assertThat(runBash(Target.EMBEDDED, script).awaitSuccess().readStdout().lines())
        .containsExactly(
            "PATH",
            "JAVA_HOME",
            "db.password",
            "PUMPHOUSE_TASK",
            "PUMPHOUSE_ATTEMPT",
            "PUMPHOUSE_MARK",
            "0000000");
  }
}
