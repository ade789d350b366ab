package libraries;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.apache.poi.ss.usermodel.CellStyle;
import org.apache.poi.ss.usermodel.Row;
import org.apache.poi.ss.usermodel.Sheet;
import org.apache.poi.ss.usermodel.Workbook;
import org.apache.poi.xssf.usermodel.XSSFWorkbook;

/** Writes spreadsheets with Apache POI. */
final class WorkbookWriter {
  private static final int ROW_COUNT = 1000;

  private WorkbookWriter() {}

  /** Writes an .xlsx file in memory, with evaluated formulas, and returns its parts' checksums. */
  static String writeWorkbook(String seed) throws IOException {
    Random random = new Random(Long.parseLong(seed));
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (Workbook workbook = new XSSFWorkbook()) {
      CellStyle currency = workbook.createCellStyle();
      currency.setDataFormat(workbook.createDataFormat().getFormat("#,##0.00"));
      Sheet sheet = workbook.createSheet("Orders");
      for (int rowNumber = 1; rowNumber <= ROW_COUNT; rowNumber++) {
        Row row = sheet.createRow(rowNumber - 1);
        row.createCell(0).setCellValue("Customer " + random.nextInt(200));
        row.createCell(1).setCellValue(1 + random.nextInt(50));
        row.createCell(2).setCellValue(random.nextInt(100_000) / 100.0);
        row.createCell(3).setCellFormula("ROUND(B" + rowNumber + "*C" + rowNumber + "*1.2,2)");
        row.getCell(3).setCellStyle(currency);
      }
      sheet.createRow(ROW_COUNT).createCell(3).setCellFormula("SUM(D1:D" + ROW_COUNT + ")");
      workbook.getCreationHelper().createFormulaEvaluator().evaluateAll();
      workbook.write(file);
    }
    return readPartChecksums(file.toByteArray()).toString();
  }

  /** Omits the parts outside xl/, one of which has the creation time. */
  private static Map<String, Long> readPartChecksums(byte[] file) throws IOException {
    Map<String, Long> checksums = new TreeMap<>();
    try (ZipInputStream zip = new ZipInputStream(new ByteArrayInputStream(file))) {
      for (ZipEntry part = zip.getNextEntry(); part != null; part = zip.getNextEntry()) {
        zip.closeEntry(); // An entry's CRC follows its data.
        if (part.getName().startsWith("xl/")) {
          checksums.put(part.getName(), part.getCrc());
        }
      }
    }
    return checksums;
  }
}
