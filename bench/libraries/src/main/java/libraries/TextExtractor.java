package libraries;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import org.apache.tika.exception.TikaException;
import org.apache.tika.io.TikaInputStream;
import org.apache.tika.metadata.Metadata;
import org.apache.tika.parser.AutoDetectParser;
import org.apache.tika.parser.ParseContext;
import org.apache.tika.parser.Parser;
import org.apache.tika.sax.BodyContentHandler;
import org.xml.sax.SAXException;

/** Extracts text with Apache Tika, which reads its configuration from $TIKA_CONFIG. */
final class TextExtractor {
  static final Parser PARSER = new AutoDetectParser();

  private TextExtractor() {}

  /** Returns the text of {@code file} and of the documents embedded in it. */
  static String extractText(String file) throws IOException, SAXException, TikaException {
    Metadata metadata = new Metadata();
    BodyContentHandler text = new BodyContentHandler(/* writeLimit= */ -1);
    try (InputStream document = TikaInputStream.get(Path.of(file), metadata)) {
      PARSER.parse(document, text, metadata, new ParseContext());
    }
    return text.toString();
  }
}
