package dev.pumphouse.examples.invoicing;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.YearMonth;
import java.util.function.Consumer;

/**
 * The invoices, in SQLite. Needs no lock: only handlers call this class, and they run one at a
 * time.
 */
final class Ledger implements AutoCloseable {
  private final Connection database;
  private final Consumer<Invoice> onStored;
  private int lastAllocatedNumber;

  /**
   * Calls {@code onStored} for each existing invoice, and later for each invoice that is stored.
   */
  Ledger(Path file, Consumer<Invoice> onStored) throws SQLException {
    this.database = DriverManager.getConnection("jdbc:sqlite:" + file.toUri());
    this.onStored = onStored;
    try (Statement statement = database.createStatement()) {
      statement.execute("PRAGMA busy_timeout = 60000");
      statement.execute(
          """
          CREATE TABLE IF NOT EXISTS invoice (
            number INTEGER PRIMARY KEY,
            month TEXT NOT NULL,
            customer TEXT NOT NULL,
            cents INTEGER NOT NULL,
            UNIQUE (month, customer))
          """);
      ResultSet rows = statement.executeQuery("SELECT * FROM invoice ORDER BY number");
      while (rows.next()) {
        lastAllocatedNumber = readAndNotify(rows).number();
      }
    }
  }

  /**
   * The gap-free variant. One statement, and so one transaction, allocates the next number and
   * stores the invoice. A repeated call stores nothing, and returns the same invoice.
   */
  Invoice issueInvoice(Draft draft) throws SQLException {
    return insertInvoice("(SELECT coalesce(max(number), 0) + 1 FROM invoice)", draft);
  }

  /** The naive variant's first step. The number is unique, but is lost if its task crashes. */
  int allocateNumber() {
    return ++lastAllocatedNumber;
  }

  /** The naive variant's second step. */
  Invoice storeInvoice(Invoice invoice) throws SQLException {
    return insertInvoice(Integer.toString(invoice.number()), invoice.draft());
  }

  private Invoice insertInvoice(String numberSql, Draft draft) throws SQLException {
    try (PreparedStatement insert =
            database.prepareStatement(
                "INSERT INTO invoice VALUES ("
                    + numberSql
                    + ", ?, ?, ?) ON CONFLICT (month, customer) DO NOTHING");
        PreparedStatement find =
            database.prepareStatement("SELECT * FROM invoice WHERE month = ? AND customer = ?")) {
      insert.setString(1, draft.month().toString());
      insert.setString(2, draft.customer());
      insert.setLong(3, draft.cents());
      insert.executeUpdate();

      find.setString(1, draft.month().toString());
      find.setString(2, draft.customer());
      ResultSet row = find.executeQuery();
      row.next();
      return readAndNotify(row);
    }
  }

  private Invoice readAndNotify(ResultSet row) throws SQLException {
    YearMonth month = YearMonth.parse(row.getString("month"));
    Invoice invoice =
        new Invoice(
            row.getInt("number"),
            new Draft(month, row.getString("customer"), row.getLong("cents")));
    onStored.accept(invoice);
    return invoice;
  }

  @Override
  public void close() throws SQLException {
    database.close();
  }
}
