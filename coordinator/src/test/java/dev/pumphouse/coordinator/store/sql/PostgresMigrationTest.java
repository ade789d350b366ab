package dev.pumphouse.coordinator.store.sql;

import dev.pumphouse.testkit.PostgresServer;
import dev.pumphouse.testkit.WithPostgres;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(WithPostgres.class)
class PostgresMigrationTest extends MigrationSuite {
  private String url;

  @BeforeEach
  void createDatabase(PostgresServer.Database database) {
    url = database.url();
  }

  @Override
  String getLocation() {
    return url;
  }
}
