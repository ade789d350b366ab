package dev.pumphouse.examples;

import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.examples.documents.Comparison;
import dev.pumphouse.examples.documents.Documents;
import dev.pumphouse.examples.documents.ThreadPoolBaseline;
import dev.pumphouse.examples.invoicing.Invoicing;
import dev.pumphouse.examples.outbox.Outbox;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** Runs the named example, and prints any error as one line. */
@Command(
    name = "example",
    mixinStandardHelpOptions = true,
    showDefaultValues = true,
    version = "The examples of Pumphouse",
    scope = ScopeType.INHERIT,
    subcommands = {
      Documents.class,
      Invoicing.class,
      Outbox.class,
      Comparison.class,
      ThreadPoolBaseline.class
    })
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    System.exit(
        new CommandLine(new Main())
            .setExpandAtFiles(false)
            .setExecutionExceptionHandler((failure, command, parsed) -> printFailure(failure))
            .execute(args));
  }

  private static int printFailure(Exception failure) {
    boolean isUsageError = failure instanceof IllegalArgumentException;
    // An I/O exception often says what went wrong only by its type.
    boolean hasClearMessage = isUsageError || failure instanceof PumphouseException;
    System.err.println("example: " + (hasClearMessage ? failure.getMessage() : failure));
    return isUsageError ? CommandLine.ExitCode.USAGE : CommandLine.ExitCode.SOFTWARE;
  }
}
