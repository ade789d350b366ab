package dev.pumphouse.cli.admin;

import dev.pumphouse.cli.output.JsonViews;
import dev.pumphouse.cli.output.Tables;
import dev.pumphouse.cli.output.TerminalText;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "sessions",
    header = "List the sessions, or remove a named one.",
    description =
        "Removing stops the session's tasks and deletes all that it holds. No client may be"
            + " attached.")
public final class SessionsCommand extends AdminCommand {
  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "list|remove",
      description = "Default: list.")
  String action = "list";

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "NAME",
      description = "The session to remove.")
  @Nullable String name;

  @Override
  protected int run() {
    if (action.equals("list") && name == null) {
      return printList(fetchStatus().getSessionsList(), JsonViews::toJson, Tables::formatSessions);
    }
    if (action.equals("remove") && name != null) {
      return removeSession(name);
    }
    throw new IllegalArgumentException("write \"sessions list\" or \"sessions remove NAME\"");
  }

  private int removeSession(String session) {
    var unused = callControl(control -> control.removeSession(toNameRequest(session)));
    return printResponse(
        () -> Map.of("removed", session),
        () -> "Removed session " + TerminalText.escapeLine(session));
  }
}
