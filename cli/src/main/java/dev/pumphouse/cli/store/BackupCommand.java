package dev.pumphouse.cli.store;

import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.coordinator.store.sql.Backup;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "backup",
    description =
        "Copy a coordinator's store, as a consistent snapshot, while it serves. The copy is a"
            + " directory that a coordinator can start on, and holds the cluster's secrets.")
public final class BackupCommand implements Callable<Integer> {
  @Mixin StoreOptions store = new StoreOptions();

  @SuppressWarnings("NullAway.Init") // Picocli sets this required parameter.
  @Parameters(paramLabel = "NEW_DIR", description = "Where to put the copy.")
  Path target;

  @Override
  public Integer call() throws IOException {
    Backup.copyToDirectory(store.createDialect(), target);
    System.out.println("Copied " + store.createDialect().describeLocation() + " to " + target);
    return ExitCode.OK;
  }
}
