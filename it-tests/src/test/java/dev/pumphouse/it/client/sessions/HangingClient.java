package dev.pumphouse.it.client.sessions;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.ExecutionLog;
import java.nio.file.Path;
import java.util.List;

/** An application that hangs in a handler, with one task in the call and another queued. */
final class HangingClient {
  private HangingClient() {}

  /** Arguments: a ticket file, a directory, and optionally a session name. */
  public static void main(String[] arguments) throws Exception {
    PumphouseBuilder builder =
        Pumphouse.builder()
            .classPath(List.of(ClassPaths.getCodeLocation(HangingClient.class)))
            .maxWorkers(1);
    if (arguments.length > 2) {
      builder.session(arguments[2]);
    }
    ExecutionLog executions = ExecutionLog.create(Path.of(arguments[1]), "runs");
    try (Pumphouse house = builder.connect(Path.of(arguments[0]))) {
      house.registerHandler(
          "hang",
          () -> {
            System.out.println("hanging");
            return System.in.read();
          });
      house.submit(
          runtime -> {
            executions.append(ProcessHandle.current().pid());
            return runtime.tryCall("hang").toJson();
          });
      TaskHandle<String> queued = house.submit(runtime -> executions.append("queued"));
      while (!queued.isAccepted()) {
        Thread.sleep(5);
      }
      house.awaitAll();
    }
  }
}
