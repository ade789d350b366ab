package dev.pumphouse.cli;

import dev.pumphouse.cli.output.Terminal;
import dev.pumphouse.cli.support.ExitCode;
import java.util.concurrent.Callable;
import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
    name = "completion",
    header = "Print the completion script for bash and zsh.",
    description = "Load it with: source <(pumphouse completion)")
final class CompletionCommand implements Callable<Integer> {
  @Override
  public Integer call() {
    new Terminal().print(AutoComplete.bash("pumphouse", Main.createFullParser()));
    return ExitCode.OK;
  }
}
