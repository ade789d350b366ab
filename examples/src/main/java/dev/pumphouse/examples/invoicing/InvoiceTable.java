package dev.pumphouse.examples.invoicing;

import java.awt.Color;
import java.awt.Component;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.List;
import java.util.TreeMap;
import javax.swing.BorderFactory;
import javax.swing.JTable;
import javax.swing.SwingConstants;
import javax.swing.table.AbstractTableModel;
import javax.swing.table.DefaultTableCellRenderer;
import javax.swing.table.TableColumn;

/** A row for each number up to the highest, so that a gap shows. For Swing's thread only. */
final class InvoiceTable extends AbstractTableModel {
  static final Color RED = new Color(0xC62828);
  private static final Color PALE_RED = new Color(0xFDECEA);
  private static final Color PALE_GREY = new Color(0xF7F8FA);
  private static final List<String> COLUMNS = List.of("Number", "Customer", "Amount");
  private static final int AMOUNT_COLUMN = 2;

  private final TreeMap<Integer, Draft> byNumber = new TreeMap<>();

  void addInvoice(Invoice invoice) {
    byNumber.put(invoice.number(), invoice.draft());
    fireTableDataChanged();
  }

  int countInvoices() {
    return byNumber.size();
  }

  int countGaps() {
    return getRowCount() - countInvoices();
  }

  @Override
  public int getRowCount() {
    return byNumber.isEmpty() ? 0 : byNumber.lastKey();
  }

  @Override
  public int getColumnCount() {
    return COLUMNS.size();
  }

  @Override
  public String getColumnName(int column) {
    return COLUMNS.get(column);
  }

  @Override
  public String getValueAt(int row, int column) {
    Draft draft = byNumber.get(getNumberAt(row));
    return switch (column) {
      case 0 -> "%06d".formatted(getNumberAt(row));
      case AMOUNT_COLUMN ->
          draft == null ? "" : "€%,.2f".formatted(BigDecimal.valueOf(draft.cents(), 2));
      default -> draft == null ? "No invoice has this number" : draft.customer();
    };
  }

  /** The newest is on top. */
  private int getNumberAt(int row) {
    return getRowCount() - row;
  }

  JTable createTable() {
    JTable table = new JTable(this);
    table.setRowHeight(28);
    table.setShowHorizontalLines(true);
    table.setFocusable(false);
    table.setRowSelectionAllowed(false);
    table.setFillsViewportHeight(true);
    table.getTableHeader().setReorderingAllowed(false);
    for (TableColumn column : Collections.list(table.getColumnModel().getColumns())) {
      column.setHeaderRenderer(new CellRenderer());
      column.setCellRenderer(new CellRenderer());
    }
    table.getColumnModel().getColumn(1).setPreferredWidth(300);
    return table;
  }

  private final class CellRenderer extends DefaultTableCellRenderer {
    @Override
    public Component getTableCellRendererComponent(
        JTable table, Object value, boolean selected, boolean focused, int row, int column) {
      boolean header = row < 0;
      boolean gap = !header && !byNumber.containsKey(getNumberAt(row));
      setText(value.toString());
      setFont(table.getFont());
      setForeground(header ? InvoiceWindow.GREY : gap ? RED : table.getForeground());
      setBackground(header ? PALE_GREY : gap ? PALE_RED : table.getBackground());
      setHorizontalAlignment(column == AMOUNT_COLUMN ? SwingConstants.RIGHT : SwingConstants.LEFT);
      setBorder(BorderFactory.createEmptyBorder(6, 14, 6, 14));
      return this;
    }
  }
}
