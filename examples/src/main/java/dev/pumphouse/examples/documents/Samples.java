package dev.pumphouse.examples.documents;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.apache.pdfbox.pdmodel.PDDocument;
import org.apache.pdfbox.pdmodel.PDPage;
import org.apache.pdfbox.pdmodel.PDPageContentStream;
import org.apache.pdfbox.pdmodel.encryption.AccessPermission;
import org.apache.pdfbox.pdmodel.encryption.StandardProtectionPolicy;
import org.apache.pdfbox.pdmodel.font.PDFont;
import org.apache.pdfbox.pdmodel.font.PDType1Font;
import org.apache.pdfbox.pdmodel.font.Standard14Fonts.FontName;

/** Generates reports of 1 to 20 full pages. Existing files are not overwritten. */
final class Samples {
  private static final List<String> WORDS =
      List.of(
          "the",
          "pump",
          "valve",
          "pressure",
          "reservoir",
          "was",
          "inspected",
          "and",
          "flow",
          "within",
          "limits",
          "at",
          "north",
          "station",
          "during",
          "night");

  private enum Defect {
    NONE,
    TRUNCATED,
    NOT_A_PDF,
    ENCRYPTED
  }

  private Samples() {}

  static Path generateValid(Path directory, int count) throws IOException {
    return generateFiles(directory, count, number -> Defect.NONE);
  }

  static Path generateWithDefects(Path directory, int count) throws IOException {
    return generateFiles(
        directory,
        count,
        number ->
            switch (number % 60) {
              case 7 -> Defect.TRUNCATED;
              case 27 -> Defect.NOT_A_PDF;
              case 47 -> Defect.ENCRYPTED;
              default -> Defect.NONE;
            });
  }

  private static Path generateFiles(Path directory, int count, IntFunction<Defect> defects)
      throws IOException {
    if (count < 1) {
      throw new IllegalArgumentException("the number of samples must be at least 1, not " + count);
    }
    Files.createDirectories(directory);
    for (int number = 1; number <= count; number++) {
      Path file = directory.resolve("report-%05d.pdf".formatted(number));
      if (!Files.exists(file)) {
        // Write and then rename, so that a kill leaves no partial PDF.
        Path partial =
            Files.write(directory.resolve("partial"), createContent(number, defects.apply(number)));
        Files.move(partial, file);
      }
    }
    return directory;
  }

  private static byte[] createContent(int number, Defect defect) throws IOException {
    return switch (defect) {
      case NONE -> createReport(number, /* encrypted= */ false);
      case TRUNCATED -> Arrays.copyOf(createReport(number, /* encrypted= */ false), 100);
      case NOT_A_PDF -> "<html>502 Bad Gateway</html>\n".getBytes(UTF_8);
      case ENCRYPTED -> createReport(number, /* encrypted= */ true);
    };
  }

  private static byte[] createReport(int number, boolean encrypted) throws IOException {
    SplittableRandom random = new SplittableRandom(number);
    PDFont font = new PDType1Font(FontName.HELVETICA);
    try (PDDocument document = new PDDocument()) {
      int pages = random.nextInt(1, 21);
      for (int i = 1; i <= pages; i++) {
        PDPage page = new PDPage();
        document.addPage(page);
        try (PDPageContentStream text = new PDPageContentStream(document, page)) {
          text.beginText();
          text.setFont(font, 10);
          text.newLineAtOffset(56, 740);
          text.showText("Report %d, page %d of %d".formatted(number, i, pages));
          for (int line = 0; line < 50; line++) {
            text.newLineAtOffset(0, -14);
            text.showText(
                random
                    .ints(14, 0, WORDS.size())
                    .mapToObj(WORDS::get)
                    .collect(Collectors.joining(" ")));
          }
          text.endText();
        }
      }
      if (encrypted) {
        document.protect(new StandardProtectionPolicy("owner", "reader", new AccessPermission()));
      }
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      document.save(bytes);
      return bytes.toByteArray();
    }
  }
}
