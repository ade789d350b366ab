package libraries;

/** What a task does with its input. No operation depends on Pumphouse. */
enum Operation {
  PARSE,
  CRUNCH,
  COMPILE,
  WRITE_WORKBOOK;

  String apply(String input) throws Exception {
    return switch (this) {
      case PARSE -> TextExtractor.extractText(input);
      case CRUNCH -> IntegerLoop.computeChecksum(input);
      case COMPILE -> SourceCompiler.compileSources(input);
      case WRITE_WORKBOOK -> WorkbookWriter.writeWorkbook(input);
    };
  }
}
