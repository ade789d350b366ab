package dev.pumphouse.cli.store;

import dev.pumphouse.coordinator.store.sql.Dialect;
import dev.pumphouse.coordinator.store.sql.Postgres;
import dev.pumphouse.coordinator.store.sql.Sqlite;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that locate a coordinator's store. */
public final class StoreOptions {
  @Option(names = "--data", paramLabel = "DIR", description = "The coordinator's data directory.")
  @Nullable Path dataDirectory;

  @Option(
      names = "--store",
      paramLabel = "JDBC_URL",
      description =
          "A PostgreSQL database to use, and to share with standbys, in place of SQLite in the data"
              + " directory.")
  @Nullable String url;

  public Path requireDataDirectory() {
    if (dataDirectory == null) {
      throw new IllegalArgumentException(
          "the coordinator's data directory is required: give --data DIR");
    }
    return dataDirectory;
  }

  public Dialect createDialect() {
    return url == null ? Sqlite.in(requireDataDirectory()) : new Postgres(url);
  }
}
