package dev.pumphouse.cli.admin;

import dev.pumphouse.cli.support.ClientCommand;
import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.proto.ClusterStatus;
import dev.pumphouse.proto.EmptyMessage;
import dev.pumphouse.proto.Name;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import picocli.CommandLine.Option;

/** A command that inspects or controls a cluster, and prints the response as text or JSON. */
public abstract class AdminCommand extends ClientCommand {
  @Option(names = "--json", description = "Print JSON.")
  boolean json;

  /** Prints {@code jsonView} with --json, and otherwise {@code textView}. Returns the exit code. */
  protected final int printResponse(Supplier<Object> jsonView, Supplier<Object> textView) {
    if (json) {
      terminal.printJson(jsonView.get());
    } else {
      terminal.print(textView.get());
    }
    return ExitCode.OK;
  }

  /** As {@link #printResponse}, for a response that is a JSON array or a table. */
  protected final <T> int printList(
      List<T> rows, Function<T, Object> toJson, Function<List<T>, Object> toText) {
    return printResponse(() -> rows.stream().map(toJson).toList(), () -> toText.apply(rows));
  }

  final ClusterStatus fetchStatus() {
    return callControl(control -> control.getStatus(EmptyMessage.getDefaultInstance()));
  }

  protected static Name toNameRequest(String name) {
    return Name.newBuilder().setName(name).build();
  }
}
