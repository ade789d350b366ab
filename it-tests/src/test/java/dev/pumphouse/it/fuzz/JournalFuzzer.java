package dev.pumphouse.it.fuzz;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.coordinator.LeaderTerm;
import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.coordinator.store.StoreException;
import dev.pumphouse.coordinator.store.sql.Database;
import dev.pumphouse.coordinator.store.sql.JournalReader;
import dev.pumphouse.coordinator.store.sql.Sqlite;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * The rows of a store, with valid checksums, so that their contents are parsed and applied. An
 * input is the number of snapshot parts, and then the length-delimited bodies of those parts and of
 * the journal's rows.
 */
public final class JournalFuzzer implements FuzzTarget {
  private static final Path FIXTURE =
      Path.of("src/test/resources/dev/pumphouse/it/server/format-1.db");

  // One store serves all inputs, since opening a store takes far longer than replaying an input.
  private static final Sqlite STORE;
  private static final Database DATABASE;
  private static final Connection WRITER;

  static {
    try {
      Path directory = Files.createTempDirectory("fuzz");
      STORE = Sqlite.in(directory);
      DATABASE = Database.open(STORE, /* readOnly= */ false);
      WRITER = STORE.connect(/* readOnly= */ false);
      try (Statement sql = WRITER.createStatement()) {
        sql.execute("PRAGMA synchronous = OFF");
      }
      Runtime.getRuntime().addShutdownHook(new Thread(() -> deleteDirectory(directory)));
    } catch (IOException | SQLException e) {
      throw new IllegalStateException("cannot create the store", e);
    }
  }

  private static void deleteDirectory(Path directory) {
    try {
      FileOperations.deleteTree(directory);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    new JournalFuzzer().checkInput(input);
  }

  /** Returns the rows of the format 1 fixture. */
  @Override
  public List<byte[]> createSeeds() throws IOException, SQLException {
    Path fixture = STORE.file().resolveSibling("fixture.db");
    Files.copy(FIXTURE, fixture, StandardCopyOption.REPLACE_EXISTING);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    CodedOutputStream seed = CodedOutputStream.newInstance(bytes);
    try (Connection connection = new Sqlite(fixture).connect(/* readOnly= */ true)) {
      List<byte[]> bodies = queryBodies(connection, "pumphouse_snapshot ORDER BY part");
      seed.writeUInt32NoTag(bodies.size());
      bodies.addAll(queryBodies(connection, "pumphouse_journal ORDER BY sequence"));
      for (byte[] body : bodies) {
        seed.writeByteArrayNoTag(body);
      }
    }
    seed.flush();
    return List.of(bytes.toByteArray());
  }

  private static List<byte[]> queryBodies(Connection connection, String source)
      throws SQLException {
    List<byte[]> bodies = new ArrayList<>();
    try (Statement sql = connection.createStatement();
        ResultSet rows = sql.executeQuery("SELECT body FROM " + source)) {
      while (rows.next()) {
        bodies.add(rows.getBytes(1));
      }
    }
    return bodies;
  }

  @Override
  public boolean checkInput(byte[] input) throws IOException, SQLException {
    writeRows(CodedInputStream.newInstance(input));
    CoordinatorCore core =
        new CoordinatorCore(LeaderTerm.createLimits(Duration.ofSeconds(10), 0.5));
    try {
      new JournalReader(DATABASE, core::restoreCommit).replayCommits();
      return true;
    } catch (StoreException e) {
      return false;
    }
  }

  private static void writeRows(CodedInputStream input) throws IOException, SQLException {
    try (Statement sql = WRITER.createStatement();
        PreparedStatement snapshot =
            WRITER.prepareStatement("INSERT INTO pumphouse_snapshot VALUES (0, ?, ?, ?)");
        PreparedStatement journal =
            WRITER.prepareStatement("INSERT INTO pumphouse_journal VALUES (?, ?, ?)")) {
      sql.execute("BEGIN");
      sql.execute("DELETE FROM pumphouse_snapshot");
      sql.execute("DELETE FROM pumphouse_journal");
      int partCount = 0;
      try {
        partCount = input.readUInt32();
        for (long index = 0; !input.isAtEnd(); index++) {
          byte[] body = input.readByteArray();
          CRC32C checksum = new CRC32C();
          checksum.update(body);
          PreparedStatement insert = index < partCount ? snapshot : journal;
          insert.setLong(1, index < partCount ? index : index - partCount + 1);
          insert.setLong(2, checksum.getValue());
          insert.setBytes(3, body);
          insert.executeUpdate();
        }
      } catch (InvalidProtocolBufferException truncatedInput) {
        // The store keeps the complete rows.
      }
      sql.execute("REPLACE INTO pumphouse_setting VALUES ('snapshot', '0 " + partCount + "')");
      sql.execute("COMMIT");
    }
  }
}
