package dev.pumphouse.coordinator.store.sql;

class SqliteMigrationTest extends MigrationSuite {
  @Override
  String getLocation() {
    return directory.resolve("pumphouse.db").toString();
  }
}
