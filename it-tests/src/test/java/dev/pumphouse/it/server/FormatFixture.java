package dev.pumphouse.it.server;

import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Command;
import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Schedule;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.coordinator.store.sql.Backup;
import dev.pumphouse.coordinator.store.sql.Database;
import dev.pumphouse.coordinator.store.sql.Sqlite;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Iterator;
import java.util.List;

/**
 * Writes the store that {@link FormatIT} reads, into the directory given as the argument. An
 * embedded cluster writes the store, so the store contains no private key and no secret.
 */
public final class FormatFixture {
  static final String SESSION = "fixture";
  static final List<String> INPUTS = List.of("a", "b", "c");
  static final String LONG_RESULT = "long ".repeat(400);

  private FormatFixture() {}

  static Batch<String, CommandResult> startBatch(Pumphouse house) {
    return house.mapCommands(
        INPUTS,
        input -> Command.of("printf", input),
        BatchOptions.defaults().name("letters").inOrder());
  }

  public static void main(String[] arguments) throws Exception {
    Path data = Files.createTempDirectory("fixture");
    try (Pumphouse house =
        Pumphouse.builder().classPath(List.of()).session(SESSION).dataFolder(data).embedded()) {
      house.publish("inSnapshot", 20);
      house
          .schedules()
          .add(
              Schedule.cron("yearly", "0 0 1 1 *", ZoneId.of("Europe/Madrid"))
                  .command(Command.of("true")));
      house.schedules().pause("yearly");
      Iterator<Outcome<String, CommandResult>> outcomes = startBatch(house).iterator();
      outcomes.next();
      outcomes.next();
      submitUnreadTasks(house, "snapshot");
      forceSnapshot(house, data);

      house.publish("inJournal", 22);
      submitUnreadTasks(house, "journal");
      house
          .runScript(
              "return runtime.getValue(Integer.class, \"inSnapshot\") +"
                  + " runtime.getValue(Integer.class, \"inJournal\");",
              "queued",
              TaskOptions.defaults().requireLabel("reads", "fixture"))
          .awaitAccepted();
    }
    Backup.copyToDirectory(Sqlite.in(data), Path.of(arguments[0]));
    FileOperations.deleteTree(data);
  }

  /** The idempotency key causes the long result to be spilled to the blob table. */
  private static void submitUnreadTasks(Pumphouse house, String storeSection) {
    house.runScript(
        "return \"" + LONG_RESULT + "\";",
        "completed in " + storeSection,
        TaskOptions.defaults().idempotencyKey(storeSection));
    house.runCommand(
        Command.shell("exit 3"), TaskOptions.defaults().name("failed in " + storeSection));
    house.awaitAll();
  }

  private static void forceSnapshot(Pumphouse house, Path data) throws Exception {
    house.publish("ballast", new byte[1 << 20]);
    house.publish("ballast", null);
    try (Database store = Database.openExisting(Sqlite.in(data))) {
      while (!store.readSettings().containsKey("snapshot")) {
        house.pump(Duration.ofMillis(100));
      }
    }
  }
}
