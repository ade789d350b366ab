package dev.pumphouse.it.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.Wait;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class InvoicingIT {
  @TempDir Path directory;

  @Test
  void invoiceNumbersAreConsecutiveWhenWorkersAreKilledAtRandom() throws Exception {
    try (Xvfb display = new Xvfb(directory);
        Program invoicing = startInvoicing(display, "--customers=40", "--kill=30")) {
      invoicing.awaitOutput("[Finished");
      saveScreenshot(invoicing, "invoicing");

      assertThat(readWindowText(invoicing))
          .contains(
              "[Finished: 40 of 40 customers]",
              "[100%]",
              "[Invoices: 40]",
              "[Gaps in the numbers: 0]")
          .containsPattern("Workers killed: [1-9]");
      assertThat(readInvoiceNumbers()).isEqualTo(listIntegersFromOne(40));
      closeWindow(invoicing);
    }
  }

  @Test
  void allocatingTheNumberFirstLeavesGaps() throws Exception {
    try (Xvfb display = new Xvfb(directory);
        Program invoicing = startInvoicing(display, "--customers=40", "--kill=35", "--naive")) {
      invoicing.awaitOutput("[Finished");
      saveScreenshot(invoicing, "invoicing-naive");

      List<Integer> numbers = readInvoiceNumbers();
      assertThat(numbers).hasSize(40);
      int gapCount = Collections.max(numbers) - 40;
      assertThat(gapCount).isPositive();
      assertThat(readWindowText(invoicing)).contains("[Gaps in the numbers: " + gapCount + "]");
      closeWindow(invoicing);
    }
  }

  @Test
  void cancelWorksWhileTheDatabaseIsLockedAndTheNextRunKeepsTheNumbers() throws Exception {
    try (Xvfb display = new Xvfb(directory)) {
      try (Program invoicing = startInvoicing(display, "--customers=50000", "--kill=0")) {
        invoicing.awaitOutput("[Billing");
        try (Connection database = openDatabase();
            Statement lock = database.createStatement()) {
          lock.execute("BEGIN EXCLUSIVE");
          sendCommandAndWait(invoicing, "await-database");
          sendCommandAndWait(invoicing, "click Cancel");
          invoicing.awaitOutput("[Cancelling]");
        }
        invoicing.awaitOutput("[Cancelled");
        closeWindow(invoicing);
      }
      List<String> billed = readColumn("customer");
      assertThat(billed).hasSizeBetween(1, 49_999);
      assertThat(readInvoiceNumbers()).isEqualTo(listIntegersFromOne(billed.size()));

      int customerCount = billed.size() + 20;
      try (Program secondRun =
          startInvoicing(display, "--customers=" + customerCount, "--kill=0")) {
        secondRun.awaitOutput("[Finished");
        closeWindow(secondRun);
      }
      assertThat(readInvoiceNumbers()).isEqualTo(listIntegersFromOne(customerCount));
      assertThat(readColumn("customer")).startsWith(billed.toArray(String[]::new));
    }
  }

  @Test
  void missingDisplayIsReportedInOneLine() {
    ProcessBuilder headless = Examples.createExampleCommand("invoicing");
    headless.environment().remove("DISPLAY");

    Program run = Program.run(directory, headless);

    assertThat(run.awaitExitCode()).isEqualTo(2);
    assertThat(run.readStderr()).hasLineCount(1).contains("needs a display");
  }

  private Program startInvoicing(Xvfb display, String... options) {
    String classPath = ClassPaths.getTestClassDirectory() + File.pathSeparator + Examples.JAR;
    ProcessBuilder builder =
        Examples.createJavaCommand(
            List.of("-cp", classPath, WindowDriver.class.getName()),
            "invoicing",
            "--ledger",
            getDatabaseFile());
    builder.command().addAll(List.of(options));
    builder.environment().put("DISPLAY", display.getDisplayName());
    return Program.start(directory, builder);
  }

  /** Returns the window's most recently printed text. */
  private static String readWindowText(Program invoicing) {
    return invoicing
        .readStdout()
        .lines()
        .filter(line -> line.startsWith("["))
        .reduce("", (older, newer) -> newer);
  }

  private static void saveScreenshot(Program invoicing, String name) throws IOException {
    sendCommandAndWait(
        invoicing,
        "screenshot " + Program.ROOT.resolve("it-tests/target/screenshots/" + name + ".png"));
  }

  private static void sendCommandAndWait(Program invoicing, String command) throws IOException {
    sendCommand(invoicing, command);
    invoicing.awaitOutput("Did " + command);
  }

  private static void sendCommand(Program invoicing, String command) throws IOException {
    invoicing.getProcess().getOutputStream().write((command + "\n").getBytes(UTF_8));
    invoicing.getProcess().getOutputStream().flush();
  }

  private static void closeWindow(Program invoicing) throws IOException {
    sendCommand(invoicing, "close");
    assertThat(invoicing.awaitExitCode()).isZero();
    assertThat(invoicing.readStdout()).doesNotContain(WindowDriver.BLOCKED_PREFIX);
    assertThat(invoicing.readStderr()).doesNotContain("Exception");
  }

  private Path getDatabaseFile() {
    return directory.resolve("month end?.db");
  }

  private Connection openDatabase() throws SQLException {
    Properties properties = new Properties();
    properties.setProperty("busy_timeout", Long.toString(Wait.TIMEOUT.toMillis()));
    return DriverManager.getConnection("jdbc:sqlite:" + getDatabaseFile().toUri(), properties);
  }

  private List<Integer> readInvoiceNumbers() throws SQLException {
    return readColumn("number").stream().map(Integer::valueOf).toList();
  }

  private List<String> readColumn(String name) throws SQLException {
    try (Connection database = openDatabase();
        Statement statement = database.createStatement();
        ResultSet rows = statement.executeQuery("SELECT * FROM invoice ORDER BY number")) {
      List<String> values = new ArrayList<>();
      while (rows.next()) {
        values.add(rows.getString(name));
      }
      return values;
    }
  }

  private static List<Integer> listIntegersFromOne(int last) {
    return IntStream.rangeClosed(1, last).boxed().toList();
  }
}
