package dev.pumphouse.cli.admin;

import dev.pumphouse.cli.output.JsonViews;
import dev.pumphouse.cli.output.TerminalText;
import dev.pumphouse.cli.support.CommandFailedException;
import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.proto.StopTaskRequest;
import dev.pumphouse.proto.TaskInfo;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Stops tasks. An unknown task id does not prevent the other tasks from being stopped. */
public abstract class StopCommand extends AdminCommand {
  @Parameters(paramLabel = "TASK", arity = "1..*", description = "The tasks' ids.")
  List<String> ids = new ArrayList<>();

  abstract StopSpec createStopSpec();

  @Override
  protected final int run() {
    List<TaskInfo> tasks = new ArrayList<>();
    for (String id : ids) {
      StopTaskRequest request =
          StopTaskRequest.newBuilder().setId(id).setSpec(createStopSpec()).build();
      try {
        tasks.add(callControl(control -> control.stopTask(request)));
      } catch (CoordinatorRpcException e) {
        if (CommandFailedException.of(e).exitCode != ExitCode.NOT_FOUND) {
          throw e;
        }
        terminal.printDiagnostic(String.valueOf(e.getMessage()));
      }
    }
    if (json) {
      terminal.printJson(tasks.stream().map(JsonViews::toJson).toList());
    } else {
      tasks.forEach(task -> terminal.print(describeTask(task)));
    }
    return tasks.size() == ids.size() ? ExitCode.OK : ExitCode.NOT_FOUND;
  }

  private static String describeTask(TaskInfo task) {
    return task.getId()
        + (task.getEndedAt() == 0
            ? " has been told to stop"
            : " has ended: " + TerminalText.stripTypePrefix(task.getState()));
  }

  @Command(
      name = "cancel",
      header = "Ask tasks to stop.",
      description =
          "A queued task never starts. A command gets SIGTERM, then SIGKILL. A Java task sees"
              + " isCancelled().")
  public static final class Cancel extends StopCommand {
    @Option(
        names = "--grace",
        paramLabel = "DURATION",
        description = "Kill those that still run after this long.")
    @Nullable Duration grace;

    @Override
    StopSpec createStopSpec() {
      return grace == null
          ? StopSpec.getDefaultInstance()
          : StopSpec.newBuilder().setGraceMillis(grace.toMillis()).build();
    }
  }

  @Command(name = "kill", header = "End tasks now, with every process that they started.")
  public static final class Kill extends StopCommand {
    @Override
    StopSpec createStopSpec() {
      return StopSpec.newBuilder().setKill(true).build();
    }
  }
}
