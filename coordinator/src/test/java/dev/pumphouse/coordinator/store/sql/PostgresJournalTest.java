package dev.pumphouse.coordinator.store.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.common.util.Threads;
import dev.pumphouse.coordinator.store.StoreException;
import dev.pumphouse.testkit.PostgresServer;
import dev.pumphouse.testkit.Proxy;
import dev.pumphouse.testkit.WithPostgres;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(WithPostgres.class)
class PostgresJournalTest extends JournalSuite {
  private static PostgresServer.Database first;
  private static PostgresServer.Database second;

  @BeforeAll
  static void acquireDatabases(PostgresServer.Database one, PostgresServer.Database another) {
    first = one;
    second = another;
  }

  /** Recreating the schema is much faster than creating databases. */
  @BeforeEach
  void clearDatabases() throws SQLException {
    for (PostgresServer.Database database : List.of(first, second)) {
      try (java.sql.Connection connection = DriverManager.getConnection(database.url());
          Statement sql = connection.createStatement()) {
        sql.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
      }
    }
  }

  @Override
  Dialect getStore() {
    return new Postgres(first.url());
  }

  @Override
  Dialect getOtherStore() {
    return new Postgres(second.url());
  }

  @Test
  void leaderWithoutHeartbeatsIsReplacedAndFenced() throws Exception {
    try (TestLeader old = new TestLeader(getStore())) {
      old.publishEntry("a", "acknowledged");

      try (TestLeader successor = new TestLeader(getStore())) {
        assertThatThrownBy(old::sendHeartbeat)
            .hasMessage("another coordinator has taken over the store");
        assertThatThrownBy(() -> old.publishEntry("a", "too late"))
            .hasMessage("another coordinator has taken over the store");
        assertThatThrownBy(() -> old.blobStore.touchJars(List.of("code")))
            .isInstanceOf(StoreException.class);
        old.election.releaseLeadership();

        successor.publishEntry("b", "new");
      }
    }

    try (TestLeader next = new TestLeader(getStore())) {
      assertThat(next.readBlackboard()).isEqualTo(Map.of("a", "acknowledged", "b", "new"));
    }
  }

  @Test
  @Timeout(60)
  void standbySeesThatTheLeadersConnectionHasClosed() throws Exception {
    try (Database standby = Database.open(getStore(), /* readOnly= */ false)) {
      TestLeader old = new TestLeader(getStore());
      assertThat(LeaderElection.isEpochLocked(standby, 1)).isTrue();

      old.database.close();
      while (LeaderElection.isEpochLocked(standby, 1)) {
        Thread.sleep(10);
      }
      try (TestLeader successor = new TestLeader(getStore())) {
        successor.publishEntry("a", "new");
        assertThat(LeaderElection.isEpochLocked(standby, 2)).isTrue();
      }
    }
  }

  @Test
  @Timeout(60)
  void leaderWhoseLinkGoesSilentInsideAStatementIsReplaced() throws Exception {
    try (Proxy proxy = new Proxy(first.port())) {
      TestLeader old = new TestLeader(new Postgres(first.urlThrough(proxy.getAddress())));
      old.publishEntry("a", "acknowledged");
      proxy.dropAllInsideRequest(1000);
      CompletableFuture<Void> stalledCommit =
          CompletableFuture.runAsync(() -> old.publishEntry("a", "x".repeat(1000)));
      while (proxy.getMode() != Proxy.Mode.DROP_ALL && !stalledCommit.isDone()) {
        Thread.sleep(10);
      }

      try (TestLeader successor = new TestLeader(getStore())) {
        successor.publishEntry("b", "new");

        assertThat(successor.readBlackboard()).isEqualTo(Map.of("a", "acknowledged", "b", "new"));
      }
      proxy.setMode(Proxy.Mode.DISCONNECT);
      assertThatThrownBy(stalledCommit::join).hasCauseInstanceOf(StoreException.class);
      old.database.close();
    }
  }

  @Test
  void longTransactionThatMakesProgressIsNotTerminated() throws Exception {
    FutureTask<TestLeader> standby = new FutureTask<>(() -> new TestLeader(getStore()));
    try (TestLeader leader = new TestLeader(getStore())) {
      leader.election.write(
          () -> {
            Threads.start("standby", standby);
            for (int step = 0; step < LeaderElection.TAKEOVER_MILLIS / 100 + 5; step++) {
              var unused = leader.database.queryRows("SELECT pg_sleep(0.1)", row -> true);
            }
          });
      leader.publishEntry("a", "still leading");

      assertThat(standby).isNotDone();
    }
    standby.get().close();
  }

  @Test
  void urlWithSeveralHostsFollowsThePrimary() throws Exception {
    try (PostgresServer server = new PostgresServer(PostgresServer.findPrograms().orElseThrow())) {
      PostgresServer.Database database = server.newDatabase();
      Dialect store =
          new Postgres(
              database.urlThrough(
                  "127.0.0.1:" + server.startReplica() + ",127.0.0.1:" + database.port()));
      try (TestLeader leader = new TestLeader(store)) {
        leader.publishEntry("a", "on the first primary");
      }

      server.promoteReplica();

      try (TestLeader leader = new TestLeader(store)) {
        leader.publishEntry("b", "on the second");
        assertThat(leader.readBlackboard()).containsOnlyKeys("a", "b");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "jdbc:postgresql://ADDRESS/store1?user=pumphouse&password=hunter2",
        "jdbc:postgresql://ADDRESS/store1?user=pumphouse;password=hunter2",
        "jdbc:postgresql://ADDRESS/store1?user=pumphouse;password=hunter2&password=wrong",
        "jdbc:postgresql://ADDRESS/store1?password=hunter2%",
        "jdbc:postgresql://ADDRESS/store1&password=hunter2",
        "jdbc:postgresql://pumphouse:hunter2@ADDRESS/store1",
        "postgres://pumphouse:hunter2@ADDRESS/store1"
      })
  void errorForAnInvalidUrlOmitsThePassword(String url) {
    assertThatThrownBy(
            () ->
                Database.open(
                    new Postgres(url.replace("ADDRESS", "127.0.0.1:" + first.port())),
                    /* readOnly= */ true))
        .hasMessageContaining("the store ")
        .hasMessageNotContaining("hunter2")
        .hasNoCause();
  }
}
