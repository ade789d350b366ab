package dev.pumphouse.it.server.security;

import static dev.pumphouse.it.server.Servers.assertFailsInOneLine;
import static dev.pumphouse.it.server.Servers.assertSucceeds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.server.Servers;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.testkit.PostgresServer;
import dev.pumphouse.testkit.WithPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** A private server on loopback, which a hosts file makes look remote to the command. */
@ExtendWith(WithPostgres.class)
class PostgresTlsIT {
  private static final String HOST = "db.pumphouse.test";
  private static final String OTHER_HOST = "other.pumphouse.test";

  @TempDir Path directory;

  private Program runWithStore(
      PostgresServer.Database database, String host, String options, Object... arguments)
      throws IOException {
    Path hostsFile =
        Files.writeString(
            directory.resolve("hosts"), "127.0.0.1 " + HOST + " " + OTHER_HOST + "\n");
    ProcessBuilder builder = Program.createCliCommand(arguments);
    builder
        .environment()
        .put("PUMPHOUSE_STORE", database.urlThrough(host + ":" + database.port()) + options);
    builder
        .environment()
        .put(
            "PUMPHOUSE_JAVA_OPTS",
            Program.C1_ONLY_OPTION
                + " -Djdk.net.hosts.file="
                + hostsFile
                + " -Duser.home="
                + directory);
    Program program = Program.run(directory, builder);
    assertThat(program.readStdout() + program.readStderr()).doesNotContain(database.password());
    return program;
  }

  private Path createBackup() throws IOException {
    Path backup = Files.createDirectory(directory.resolve("backup"));
    Servers.copyFixture("format-1.db", backup);
    return backup;
  }

  @Test
  void remoteServerWithoutTlsIsRejectedUnlessTheUrlAllowsIt(PostgresServer.Database database)
      throws IOException {
    Path backup = createBackup();

    assertFailsInOneLine(
        runWithStore(
            database, HOST, "", "coordinator", "--data", directory, "--listen", "127.0.0.1:0"),
        "does not support SSL. A host that is not loopback needs TLS");
    assertSucceeds(runWithStore(database, HOST, "&sslmode=disable", "restore", backup), "Restored");
  }

  @Test
  void certificateAndHostNameAreVerified() throws Exception {
    try (PostgresServer server = new PostgresServer(PostgresServer.findPrograms().orElseThrow())) {
      String rootCertificateOption = "&sslrootcert=" + server.enableTls(HOST);
      PostgresServer.Database database = server.newDatabase();
      Path backup = createBackup();
      Path copy = directory.resolve("copy");

      assertFailsInOneLine(runWithStore(database, HOST, "", "restore", backup), "add sslrootcert=");
      assertSucceeds(
          runWithStore(database, HOST, rootCertificateOption, "restore", backup), "Restored");
      assertFailsInOneLine(
          runWithStore(database, OTHER_HOST, rootCertificateOption, "backup", copy),
          "could not be verified");
      assertSucceeds(runWithStore(database, HOST, rootCertificateOption, "backup", copy), "Copied");
    }
  }

  @Test
  void malformedUrlIsNotLogged(PostgresServer.Database database) throws IOException {
    assertFailsInOneLine(
        runWithStore(database, HOST + "/extra", "", "backup", directory.resolve("copy")),
        "must be a URL of the form");
  }

  @Test
  void usageErrorDoesNotQuoteThePassword(PostgresServer.Database database) throws IOException {
    assertFailsInOneLine(
        runWithStore(database, HOST, "", "rotate", "agent", database.url()),
        "jdbc:postgresql://...");
  }
}
