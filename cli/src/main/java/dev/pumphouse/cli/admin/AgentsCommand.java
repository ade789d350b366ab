package dev.pumphouse.cli.admin;

import dev.pumphouse.cli.output.JsonViews;
import dev.pumphouse.cli.output.Tables;
import picocli.CommandLine.Command;

@Command(name = "agents", header = "List the agents.")
public final class AgentsCommand extends AdminCommand {
  @Override
  protected int run() {

    return printList(fetchStatus().getAgentsList(), JsonViews::toJson, Tables::formatAgents);
  }
}
