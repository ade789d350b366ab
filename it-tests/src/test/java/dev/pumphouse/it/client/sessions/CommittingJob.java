package dev.pumphouse.it.client.sessions;

import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Retry;
import dev.pumphouse.it.support.ClassPaths;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.IntStream;

/** An application that commits a batch's results to SQLite every 5,000 rows. */
final class CommittingJob {
  static final int INPUT_COUNT = 17_000;
  static final int COMMIT_INTERVAL = 5000;

  private CommittingJob() {}

  /** Arguments: the job's directory, and the name of the point at which to wait for SIGKILL. */
  public static void main(String[] arguments) throws Exception {
    Path directory = Path.of(arguments[0]);
    String killPoint = arguments[1];
    try (Connection database = openDatabase(directory);
        PreparedStatement insert =
            database.prepareStatement("INSERT OR REPLACE INTO results VALUES (?, ?)");
        Pumphouse house =
            Pumphouse.builder()
                .classPath(
                    List.of(
                        ClassPaths.getCodeLocation(CommittingJob.class),
                        ClassPaths.getCodeLocation(Pumphouse.class)))
                .maxWorkers(1)
                .maxTasksPerWorker(INPUT_COUNT)
                .retry(Retry.attempts(10))
                .session("job")
                .dataFolder(directory.resolve("data"))
                .embedded()) {
      Batch<Integer, Integer> batch =
          house.map(
              IntStream.range(0, INPUT_COUNT).boxed().toList(),
              (runtime, n) -> 2 * n,
              BatchOptions.defaults().name("rows").explicitAcknowledgement());
      database.setAutoCommit(false);
      int rowCount = 0;
      for (Outcome<Integer, Integer> outcome : batch) {
        insert.setInt(1, outcome.input());
        insert.setInt(2, outcome.result());
        insert.executeUpdate();
        if (++rowCount % COMMIT_INTERVAL == 0) {
          pauseIf(killPoint.equals("before-commit"));
          database.commit();
          pauseIf(killPoint.equals("after-commit"));
          batch.acknowledge();
          pauseIf(killPoint.equals("after-acknowledge"));
        }
      }
      pauseIf(killPoint.equals("after-loop"));
      database.commit();
      batch.acknowledge();
      System.out.println("skipped " + batch.counts().skipped());
    }
  }

  private static void pauseIf(boolean atKillPoint) throws InterruptedException {
    if (atKillPoint) {
      System.out.println("paused");
      Thread.sleep(Long.MAX_VALUE);
    }
  }

  static Connection openDatabase(Path directory) throws SQLException {
    Connection database =
        DriverManager.getConnection("jdbc:sqlite:" + directory.resolve("rows.db"));
    try (Statement statement = database.createStatement()) {
      statement.execute("CREATE TABLE IF NOT EXISTS results (input INTEGER PRIMARY KEY, result)");
    }
    return database;
  }
}
