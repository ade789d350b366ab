package dev.pumphouse.it.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Prerequisites;
import dev.pumphouse.it.support.Program;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hosts with unusual names, directory names and mount options. */
@Execution(CONCURRENT)
class UnusualHostIT {
  /**
   * Shell functions: "serve DIRECTORY ADDRESS" starts a cluster, and runs a script on it. The shell
   * builds the names, since this JVM's locale may be unable to.
   */
  private static final String PRELUDE =
      """
      unset LANG LC_ALL LC_CTYPE
      pumphouse() { timeout 60 sh "$LAUNCHER" "$@"; }
      echo 'return "script";' >task.java
      serve() {
        sh "$LAUNCHER" coordinator --data "$1/hub" --listen "$2" >&2 & coordinator=$!
        sh "$LAUNCHER" agent --data "$1/one" --name one --ticket "$1/hub/agent.ticket" --wait 1m >&2 & agent=$!
        trap 'set +e; kill $agent; wait $agent; kill $coordinator; wait' EXIT
        while [ ! -e "$1/hub/client.ticket" ]; do kill -0 $coordinator; sleep 0.1; done
        pumphouse run --ticket "$1/hub/client.ticket" --wait 1m task.java
      }
      """;

  @TempDir Path directory;

  private Program runScript(String script, String... commandPrefix) {
    ProcessBuilder builder = Program.createCliCommand().directory(directory.toFile());
    builder.environment().put("LAUNCHER", Program.LAUNCHER.toString());
    builder.command(
        Stream.concat(Stream.of(commandPrefix), Stream.of("sh", "-ec", PRELUDE + script)).toList());
    return Program.run(directory, builder);
  }

  @Test
  void clusterWorksWithSpecialCharactersInItsDirectories() {
    Program program =
        runScript(
            """
            odd=$PWD/$(printf 'a b?#%%p%%41\\047"$x*[;&\\\\\\303\\251\\344\\270\\255\\n%0200d' 0)
            mkdir "$odd"
            cp -R "${LAUNCHER%/bin/*}" "$odd/installation"
            LAUNCHER=$odd/installation/bin/pumphouse
            serve "$odd" 127.0.0.1:0
            pumphouse backup --data "$odd/hub" "$odd/back:up" >&2
            """);

    assertThat(program.awaitSuccess().readStdout()).isEqualTo("script\n");
  }

  @Test
  void clusterWorksWithUnderscoresAndAccentsInItsHostName() {
    Program program =
        runScript(
            """
            host=$(printf 'caf\\303\\251_hub_1')
            echo "127.0.0.1 $host localhost" >hosts
            PUMPHOUSE_JAVA_OPTS="$PUMPHOUSE_JAVA_OPTS -Djdk.net.hosts.file=hosts"
            serve . "$host:0"
            """);

    assertThat(program.awaitSuccess().readStdout()).isEqualTo("script\n");
  }

  @Test
  void clusterStartsWhenTheTemporaryAndDataDirectoriesAreNoexec() {
    ProcessBuilder probe =
        new ProcessBuilder(
            "sh", "-c", "unshare -rm mount -t tmpfs tmpfs \"$0\"", directory.toString());
    Prerequisites.assumeAvailable(
        Program.run(directory, probe).awaitExitCode() == 0,
        "UnusualHostIT cannot mount a tmpfs in a new namespace");

    Program program =
        runScript(
            """
            mkdir noexec
            mount -t tmpfs -o noexec tmpfs noexec
            PUMPHOUSE_JAVA_OPTS="$PUMPHOUSE_JAVA_OPTS -Djava.io.tmpdir=$PWD/noexec"
            serve noexec 127.0.0.1:0
            echo embedded | pumphouse map --name kept --data noexec/map echo
            """,
            "unshare",
            "-rm");

    assertThat(program.awaitSuccess().readStdout()).isEqualTo("script\nembedded\n");
    assertThat(program.readStderr()).doesNotContain("WARN", "ERROR");
  }

  @Test
  void embeddedClusterRunsTasksWithAColonInItsDataDirectory() {
    try (Pumphouse house =
        ClusterMode.builder().dataFolder(directory.resolve("10:00")).embedded()) {
      assertThat(house.submit(runtime -> 42).await()).isEqualTo(42);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          pumphouse agent --data a:b --name one --ticket absent | a class path cannot contain ":"
          pumphouse coordinator --listen 127.0.0.1:0 --data $(printf %0250d/%0250d 0 0) | SQLite's limit is 470
          mkdir -p a:b/bin; cp "$LAUNCHER" a:b/bin; sh a:b/bin/pumphouse status | move the installation
          """,
      quoteCharacter = '`')
  void unsupportedDirectoryIsRejectedAtStartWithTheCause(String script, String cause) {
    Servers.assertFailsInOneLine(runScript(script), cause);
  }
}
