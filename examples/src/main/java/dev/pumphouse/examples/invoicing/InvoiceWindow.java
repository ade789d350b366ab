package dev.pumphouse.examples.invoicing;

import static javax.swing.SwingUtilities.invokeLater;

import com.formdev.flatlaf.FlatClientProperties;
import com.formdev.flatlaf.FlatLightLaf;
import dev.pumphouse.client.BatchCounts;
import java.awt.BorderLayout;
import java.awt.Color;
import java.awt.GridLayout;
import java.awt.event.WindowAdapter;
import java.awt.event.WindowEvent;
import java.time.YearMonth;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import javax.swing.BorderFactory;
import javax.swing.JButton;
import javax.swing.JComponent;
import javax.swing.JFrame;
import javax.swing.JLabel;
import javax.swing.JPanel;
import javax.swing.JProgressBar;
import javax.swing.JScrollPane;
import javax.swing.SwingUtilities;
import javax.swing.WindowConstants;

/** The window. Thread-safe: each update is posted to Swing's event dispatch thread. */
final class InvoiceWindow {
  static final Color GREY = new Color(0x667085);
  private static final Color GREEN = new Color(0x1B7F4B);

  private final CompletableFuture<Boolean> cancelled = new CompletableFuture<>();
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
  private final InvoiceTable table = new InvoiceTable();
  private final JLabel invoiceCountLabel = createLabel("0", "h0");
  private final JLabel killCountLabel = createLabel("0", "h0");
  private final JLabel gapCountLabel = createLabel("0", "h0");
  private final JLabel statusLabel = new JLabel("Starting");
  private final JProgressBar progressBar = new JProgressBar();
  private final JButton cancelButton = new JButton("Cancel");
  private int killCount;

  static InvoiceWindow open(YearMonth month, boolean naive) {
    FlatLightLaf.setup();
    String subtitle =
        month.format(DateTimeFormatter.ofPattern("MMMM yyyy", Locale.ENGLISH))
            + (naive
                ? " · naive: numbered first, stored later"
                : " · numbered and stored in one transaction");
    return CompletableFuture.supplyAsync(
            () -> new InvoiceWindow(subtitle), SwingUtilities::invokeLater)
        .join();
  }

  private InvoiceWindow(String subtitle) {
    cancelButton.addActionListener(click -> cancel());
    progressBar.putClientProperty(FlatClientProperties.STYLE, "arc: 8; horizontalSize: 146,8");

    JFrame frame = new JFrame("Month-end invoicing");
    frame.setContentPane(createContentPane(subtitle));
    frame.setDefaultCloseOperation(WindowConstants.DISPOSE_ON_CLOSE);
    frame.addWindowListener(
        new WindowAdapter() {
          @Override
          public void windowClosed(WindowEvent event) {
            cancel();
            closed.complete(true);
          }
        });
    frame.setSize(680, 640);
    frame.setLocationRelativeTo(null);
    frame.setVisible(true);
  }

  private void cancel() {
    cancelButton.setEnabled(false);
    statusLabel.setText("Cancelling");
    cancelled.complete(true);
  }

  /** If the button has been pressed already, the action runs at once. */
  void onCancel(Runnable action) {
    var unused = cancelled.thenRun(action);
  }

  void awaitClosed() {
    closed.join();
  }

  void showInvoice(Invoice invoice) {
    invokeLater(
        () -> {
          table.addInvoice(invoice);
          invoiceCountLabel.setText(Integer.toString(table.countInvoices()));
          gapCountLabel.setText(Integer.toString(table.countGaps()));
          gapCountLabel.setForeground(table.countGaps() == 0 ? GREEN : InvoiceTable.RED);
        });
  }

  void showKill() {
    invokeLater(() -> killCountLabel.setText(Integer.toString(++killCount)));
  }

  void showProgress(BatchCounts counts) {
    invokeLater(
        () -> {
          if (!cancelled.isDone()) {
            progressBar.setValue(counts.percent());
            statusLabel.setText("Billing: " + formatProgress(counts));
          }
        });
  }

  void showEnd(BatchCounts counts) {
    invokeLater(
        () -> {
          cancelButton.setEnabled(false);
          statusLabel.setText(
              (cancelled.isDone() ? "Cancelled: " : "Finished: ") + formatProgress(counts));
        });
  }

  private static String formatProgress(BatchCounts counts) {
    return "%d of %d customers".formatted(counts.completed(), counts.size().orElseThrow())
        + (counts.failed() == 0 ? "" : ", and " + counts.failed() + " failed");
  }

  private JPanel createContentPane(String subtitle) {
    JPanel tiles = new JPanel(new GridLayout(1, 0, 12, 0));
    tiles.add(createTile("Invoices", invoiceCountLabel));
    tiles.add(createTile("Workers killed", killCountLabel));
    tiles.add(createTile("Gaps in the numbers", gapCountLabel));
    JPanel heading =
        stackVertically(createLabel("Month-end invoicing", "h1"), 2, createCaption(subtitle));

    JScrollPane rows = new JScrollPane(table.createTable());
    rows.putClientProperty(FlatClientProperties.STYLE, "arc: 12; borderColor: #d9dde3");

    JPanel footer = new JPanel(new BorderLayout(20, 0));
    footer.add(stackVertically(statusLabel, 6, progressBar), BorderLayout.CENTER);
    footer.add(cancelButton, BorderLayout.EAST);

    JPanel page = new JPanel(new BorderLayout(0, 16));
    page.setBorder(BorderFactory.createEmptyBorder(20, 24, 20, 24));
    page.add(stackVertically(heading, 16, tiles), BorderLayout.NORTH);
    page.add(rows, BorderLayout.CENTER);
    page.add(footer, BorderLayout.SOUTH);
    return page;
  }

  private static JPanel createTile(String name, JLabel valueLabel) {
    valueLabel.getAccessibleContext().setAccessibleDescription(name);
    JPanel tile = stackVertically(createCaption(name), 2, valueLabel);
    tile.putClientProperty(
        FlatClientProperties.STYLE, "background: #fff; border: 12,14,10,14,#d9dde3,1,12");
    return tile;
  }

  private static JPanel stackVertically(JComponent top, int gap, JComponent bottom) {
    JPanel panel = new JPanel(new BorderLayout(0, gap));
    panel.add(top, BorderLayout.NORTH);
    panel.add(bottom, BorderLayout.CENTER);
    return panel;
  }

  private static JLabel createCaption(String text) {
    JLabel caption = new JLabel(text);
    caption.setForeground(GREY);
    return caption;
  }

  private static JLabel createLabel(String text, String style) {
    JLabel label = new JLabel(text);
    label.putClientProperty(FlatClientProperties.STYLE_CLASS, style);
    return label;
  }
}
