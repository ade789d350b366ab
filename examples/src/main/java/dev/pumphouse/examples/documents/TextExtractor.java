package dev.pumphouse.examples.documents;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.pdfbox.Loader;
import org.apache.pdfbox.pdmodel.PDDocument;
import org.apache.pdfbox.pdmodel.font.FontMappers;
import org.apache.pdfbox.text.PDFTextStripper;

/** Extracts text from the PDFs in a directory. Does not depend on Pumphouse. */
record TextExtractor(Path sourceDirectory, Path textDirectory) implements Serializable {
  static TextExtractor of(Path sourceDirectory, Path textDirectory) throws IOException {
    if (!Files.isDirectory(sourceDirectory)) {
      throw new IllegalArgumentException(sourceDirectory + " is not a directory");
    }
    return new TextExtractor(sourceDirectory.toRealPath(), textDirectory.toAbsolutePath());
  }

  /**
   * PDFBox scans the host's fonts once in each JVM, which should not count towards a file's
   * timeout.
   */
  static void loadFonts() {
    FontMappers.instance().getFontBoxFont("Helvetica", null);
  }

  /** Sorted, since a batch resumes only on the same inputs in the same order. */
  List<Path> listPdfs() throws IOException {
    try (Stream<Path> all = Files.walk(sourceDirectory)) {
      return all.filter(file -> file.toString().toLowerCase(Locale.ROOT).endsWith(".pdf"))
          .filter(Files::isRegularFile)
          .sorted()
          .toList();
    }
  }

  /** Writes the text of {@code pdf}, and returns its page count. Idempotent. */
  int extractText(Path pdf) throws IOException {
    try (PDDocument document = Loader.loadPDF(pdf.toFile())) {
      String text = new PDFTextStripper().getText(document);
      Path target = textDirectory.resolve(sourceDirectory.relativize(pdf) + ".txt");
      Files.createDirectories(target.getParent());
      Files.write(target, text.getBytes(UTF_8));
      return document.getNumberOfPages();
    }
  }
}
