package libraries;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Set;
import org.apache.tika.exception.TikaConfigException;
import org.apache.tika.exception.TikaException;
import org.apache.tika.metadata.Metadata;
import org.apache.tika.metadata.TikaCoreProperties;
import org.apache.tika.mime.MediaType;
import org.apache.tika.parser.ParseContext;
import org.apache.tika.parser.Parser;
import org.apache.tika.pipes.FetchEmitTuple;
import org.apache.tika.pipes.HandlerConfig;
import org.apache.tika.pipes.PipesConfig;
import org.apache.tika.pipes.PipesParser;
import org.apache.tika.pipes.PipesResult;
import org.apache.tika.pipes.emitter.EmitKey;
import org.apache.tika.pipes.fetcher.FetchKey;
import org.apache.tika.sax.BasicContentHandlerFactory.HANDLER_TYPE;
import org.xml.sax.ContentHandler;
import org.xml.sax.SAXException;

/** Tika's own process pool, configured to extract the same text as {@link TextExtractor}. */
final class PipesRunner extends ThreadPoolRunner {
  private static final int UNLIMITED = -1;

  private final PipesParser parser;

  PipesRunner() throws IOException, TikaConfigException {
    PipesConfig config = PipesConfig.load(Path.of(URI.create(System.getenv("TIKA_CONFIG"))));
    config.setNumClients(SLOT_COUNT);
    config.setJavaPath(JavaCommandRunner.JAVA);
    parser = new PipesParser(config);
  }

  @Override
  String computeResult(Operation operation, String file) throws Exception {
    if (operation != Operation.PARSE) {
      throw new IllegalArgumentException("PipesParser cannot run the operation " + operation);
    }
    ParseContext context = new ParseContext();
    context.set(
        HandlerConfig.class,
        new HandlerConfig(
            HANDLER_TYPE.BODY, HandlerConfig.PARSE_MODE.CONCATENATE, UNLIMITED, UNLIMITED, true));
    context.set(Parser.class, new EmbeddedDocumentParser());
    PipesResult result =
        parser.parse(
            new FetchEmitTuple(
                file, new FetchKey("files", file), new EmitKey(), new Metadata(), context));
    if (result.getEmitData() == null) {
      return Runner.describeFailure(result.getStatus().name());
    }
    Metadata metadata = result.getEmitData().getMetadataList().get(0);
    String stackTrace = metadata.get(TikaCoreProperties.CONTAINER_EXCEPTION);
    return stackTrace != null
        ? Runner.describeFailure(stackTrace.split("[:\\s]", 2)[0])
        : Runner.describeOutput(Objects.toString(metadata.get(TikaCoreProperties.TIKA_CONTENT), ""));
  }

  @Override
  public void close() throws IOException {
    super.close();
    parser.close();
  }

  /**
   * In CONCATENATE mode, a forked JVM skips embedded documents unless the request's context has a
   * parser for them. This one is serialised with each request, so it has no state.
   */
  private static final class EmbeddedDocumentParser implements Parser {
    private static final long serialVersionUID = 1;

    @Override
    public Set<MediaType> getSupportedTypes(ParseContext context) {
      return TextExtractor.PARSER.getSupportedTypes(context);
    }

    @Override
    public void parse(
        InputStream document, ContentHandler handler, Metadata metadata, ParseContext context)
        throws IOException, SAXException, TikaException {
      TextExtractor.PARSER.parse(document, handler, metadata, context);
    }
  }
}
