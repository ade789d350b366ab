package dev.pumphouse.cli.admin;

import dev.pumphouse.cli.output.JsonViews;
import dev.pumphouse.cli.output.TerminalText;
import dev.pumphouse.proto.AgentInfo;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "drain",
    header = "Let an agent finish its running tasks, and leave.",
    description = "It accepts no more tasks, and requeues those that have not started.")
public final class DrainCommand extends AdminCommand {
  private static final long POLL_MILLIS = 200;

  @Parameters(paramLabel = "AGENT", description = "The agent's name or id.")
  String name = "";

  @Option(names = "--until-gone", description = "Return only when it has left.")
  boolean untilGone;

  @Override
  protected int run() throws InterruptedException {
    AgentInfo agent = callControl(control -> control.drainAgent(toNameRequest(name)));
    while (untilGone
        && fetchStatus().getAgentsList().stream()
            .anyMatch(other -> other.getId().equals(agent.getId()))) {
      Thread.sleep(POLL_MILLIS);
    }
    String state =
        untilGone
            ? " has left"
            : " is draining, with " + TerminalText.formatCount(agent.getBusySlots(), "busy slot");
    return printResponse(
        () -> JsonViews.toJson(agent),
        () -> "Agent " + TerminalText.escapeLine(agent.getName()) + state);
  }
}
