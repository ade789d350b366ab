package dev.pumphouse.it.client.sessions;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Program;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Explicit acknowledgement, under SIGKILL. */
class CommittingJobIT {
  @Test
  void jobThatIsKilledAroundItsCommitsWritesEveryRow(@TempDir Path directory) throws SQLException {
    for (String killPoint :
        List.of("before-commit", "after-commit", "after-acknowledge", "after-loop")) {
      List<Long> workers;
      try (Program job =
          Program.start(
              directory, Program.createJavaCommand(CommittingJob.class, directory, killPoint))) {
        workers = job.awaitOutput("paused").listDescendantPids();
      }
      Processes.awaitExit(workers);
    }

    Program job =
        Program.run(directory, Program.createJavaCommand(CommittingJob.class, directory, "none"));

    assertThat(job.readStdout()).as(job.readStderr()).isEqualTo("skipped 15000\n");
    try (Connection database = CommittingJob.openDatabase(directory);
        Statement statement = database.createStatement();
        ResultSet count =
            statement.executeQuery("SELECT count(*) FROM results WHERE result = 2 * input")) {
      assertThat(count.next()).isTrue();
      assertThat(count.getInt(1)).isEqualTo(CommittingJob.INPUT_COUNT);
    }
  }
}
