package dev.pumphouse.it.cli;

import static dev.pumphouse.it.cli.CliExtension.Target.CLUSTER;
import static dev.pumphouse.it.cli.CliExtension.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The command line parser passes values on without expanding, splitting or unquoting them. */
@Execution(ExecutionMode.CONCURRENT)
class LiteralValuesIT {
  @RegisterExtension static final CliExtension CLI = new CliExtension();

  private static final String VALUE = "pa$$w0rd${HOME}${sys:user.name:-x},\"a,b\" 100%n \\\"";

  @Test
  void variablesOptionsAndArgumentsOfExecAreUnchanged() throws IOException {
    String argumentFile = "@" + CLI.createInputFile("expanded");
    ProcessBuilder fromVariable = CLI.createCommand(CLUSTER, "exec", "printenv", "PW");
    fromVariable.environment().put("PUMPHOUSE_EXEC_ENV", "PW=" + VALUE);

    assertThat(CLI.run(fromVariable).awaitSuccess().readStdout()).isEqualTo(VALUE + "\n");
    assertThat(
            CLI.run(CLUSTER, "exec", "-e", "PW=" + VALUE, "printenv", "PW")
                .awaitSuccess()
                .readStdout())
        .isEqualTo(VALUE + "\n");
    assertThat(
            CLI.run(CLUSTER, "exec", "printf", "<%s>", VALUE, argumentFile, "\"q\"", "--", "-h")
                .awaitSuccess()
                .readStdout())
        .isEqualTo("<" + VALUE + "><" + argumentFile + "><\"q\"><--><-h>");
  }

  @Test
  void variableOfANestedCommandIsUnchanged() {
    ProcessBuilder add =
        CLI.createCommand(
            CLUSTER, "schedule", "add", "nightly", "--cron", "0 0 * * *", "--", "true");
    add.environment().put("PUMPHOUSE_SCHEDULE_ADD_ZONE", "a$$b${HOME}");

    assertRejected(CLI.run(add), 2, "a$$b${HOME}");
  }

  @Test
  void blackboardValueIsSplitOnlyAtItsFirstEqualsSign() throws IOException {
    String script = "return runtime.getValue(\"\\\"k\") + \"|\" + runtime.getValue(\"v\");";

    var run =
        CLI.runWithStdin(
            script, CLUSTER, "run", "--value", "\"k=a\"=b", "--value", "v=" + VALUE, "-");

    assertThat(run.awaitSuccess().readStdout()).isEqualTo("a\"=b|" + VALUE + "\n");
    assertThat(run.readStderr()).isEmpty();
  }

  @Test
  void helpThatCannotBeWrittenIsAFailure() throws IOException {
    Process help =
        CLI.createCommand(CLUSTER, "--help").redirectOutput(new File("/dev/full")).start();

    assertThat(help.errorReader().readLine()).contains("cannot write to standard output");
    assertThat(help.onExit().join().exitValue()).isEqualTo(1);
  }

  @Test
  void helpShowsDefaultsAndItsOwnOptions() {
    assertThat(CLI.run(CLUSTER, "coordinator", "--help").awaitSuccess().readStdout())
        .contains("127.0.0.1:7400", "-h, --help")
        .doesNotContain("${");
  }
}
