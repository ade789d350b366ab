package dev.pumphouse.examples.invoicing;

import dev.pumphouse.client.Batch;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskState;
import java.awt.GraphicsEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.YearMonth;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Workers compute drafts, and one handler numbers and stores them. Handlers run on the thread that
 * iterates the batch, so Swing's thread never waits for a worker or for the database.
 */
@Command(name = "invoicing", description = "Bills last month's customers, in a Swing window.")
public final class Invoicing implements Callable<Integer> {
  @Option(names = "--customers", paramLabel = "N", description = "How many customers to bill.")
  int customers = 200;

  @Option(
      names = "--kill",
      paramLabel = "PERCENT",
      description = "How many attempts lose their worker, up to 50.")
  int killPercent = 10;

  @Option(
      names = "--naive",
      description = "Take a number first and store later, which leaves gaps.")
  boolean naive;

  @Option(
      names = "--ledger",
      paramLabel = "FILE",
      description = "The SQLite database. Without it, a temporary one is used.")
  @Nullable Path ledgerFile;

  @Override
  public Integer call() throws IOException, SQLException {
    checkOptions();
    Billing billing = new Billing(YearMonth.now(ZoneId.systemDefault()).minusMonths(1));
    List<String> names =
        IntStream.rangeClosed(1, customers).mapToObj("Customer %03d"::formatted).toList();
    InvoiceWindow window = InvoiceWindow.open(billing.month(), naive);

    try (Ledger ledger =
            new Ledger(
                ledgerFile != null ? ledgerFile : createTemporaryFile(), window::showInvoice);
        Pumphouse house =
            Pumphouse.builder()
                .maxTasksPerWorker(1000)
                .retry(
                    Retry.attempts(50)
                        .on(TaskError.Kind.CRASH)
                        .backoff(Duration.ZERO, Duration.ZERO))
                .embedded()) {
      house.registerHandler("issue", Draft.class, ledger::issueInvoice);
      house.registerHandler("nextNumber", ledger::allocateNumber);
      house.registerHandler("store", Invoice.class, ledger::storeInvoice);
      WorkerKiller.registerHandler(house, killPercent, window::showKill);

      Batch<String, Invoice> batch =
          house.map(names, naive ? billing::billNaively : billing::billGapFree);
      window.onCancel(batch::cancel);
      for (Outcome<String, Invoice> outcome : batch) {
        if (outcome.state() == TaskState.FAILED) {
          System.err.println(outcome);
        }
        window.showProgress(batch.counts());
      }
      window.showEnd(batch.counts());
    }
    window.awaitClosed();
    return 0;
  }

  private void checkOptions() {
    if (customers < 1) {
      throw new IllegalArgumentException("--customers must be at least 1, not " + customers);
    }
    if (killPercent < 0 || killPercent > 50) {
      throw new IllegalArgumentException("--kill must be from 0 to 50, not " + killPercent);
    }
    if (GraphicsEnvironment.isHeadless()) {
      throw new IllegalArgumentException(
          "invoicing opens a window, so it needs a display and a Java that is not headless");
    }
  }

  private static Path createTemporaryFile() throws IOException {
    Path file = Files.createTempFile("invoices", ".db");
    file.toFile().deleteOnExit();
    return file;
  }
}
