package dev.pumphouse.cli.store;

import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.coordinator.store.sql.Backup;
import dev.pumphouse.coordinator.store.sql.Sqlite;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "restore",
    description = "Copy a backup into a new data directory, or into an empty PostgreSQL database.")
public final class RestoreCommand implements Callable<Integer> {
  @Mixin StoreOptions store = new StoreOptions();

  @SuppressWarnings("NullAway.Init") // Picocli sets this required parameter.
  @Parameters(paramLabel = "BACKUP_DIR", description = "The directory that backup created.")
  Path backup;

  @Override
  public Integer call() throws IOException {
    if (store.url == null) {
      Backup.copyToDirectory(Sqlite.in(backup), store.requireDataDirectory());
    } else {
      Backup.copyStore(Sqlite.in(backup), store.createDialect());
    }
    System.out.println("Restored " + backup + " to " + store.createDialect().describeLocation());
    return ExitCode.OK;
  }
}
