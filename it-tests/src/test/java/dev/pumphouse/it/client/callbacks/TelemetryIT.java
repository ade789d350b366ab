package dev.pumphouse.it.client.callbacks;

import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static io.opentelemetry.api.common.AttributeKey.longKey;
import static io.opentelemetry.api.common.AttributeKey.stringKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.Tracing;
import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.task.Task;
import io.opentelemetry.api.baggage.Baggage;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.common.ComponentLoader;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.Scope;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.common.CompletableResultCode;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;

/** The logs and traces that go between an application and its tasks. */
class TelemetryIT {
  @TempDir Path directory;

  private final List<SpanData> spans = new CopyOnWriteArrayList<>();
  private final OpenTelemetrySdk sdk =
      OpenTelemetrySdk.builder()
          .setTracerProvider(
              SdkTracerProvider.builder()
                  .addSpanProcessor(SimpleSpanProcessor.create(new ListExporter(spans)))
                  .build())
          .build();

  private record ListExporter(List<SpanData> spans) implements SpanExporter {
    @Override
    public CompletableResultCode export(Collection<SpanData> ended) {
      spans.addAll(ended);
      return flush();
    }

    @Override
    public CompletableResultCode flush() {
      return CompletableResultCode.ofSuccess();
    }

    @Override
    public CompletableResultCode shutdown() {
      return flush();
    }
  }

  /** Refers to no class of the SDK, which workers lack. */
  static final class TracedTasks {
    static String describeContext() {
      return Span.current().getSpanContext().getSpanId()
          + Baggage.current().getEntryValue("tenant");
    }

    static Task<String> describeOwnContext() {
      return runtime -> describeContext();
    }

    static Task<List<String>> crashOnceAndCallHandler() {
      return runtime -> {
        if (runtime.attempt() == 1) {
          Runtime.getRuntime().halt(3);
        }
        return List.of(describeContext(), runtime.call(String.class, "describe"));
      };
    }
  }

  private PumphouseBuilder createTracingBuilder() {
    return createReusingBuilder(1)
        .classPath(
            Stream.of(TelemetryIT.class, Span.class, Context.class, ComponentLoader.class)
                .map(ClassPaths::getCodeLocation)
                .toList())
        .tracing(Tracing.openTelemetry(sdk));
  }

  private Span startRequestSpan() {
    return sdk.getTracer("test").spanBuilder("request").startSpan();
  }

  @InEveryClusterMode
  void eachAttemptHasASpanAndTheContextReachesTheTaskAndItsHandler(ClusterMode mode) {
    Span request = startRequestSpan();
    String requestId = request.getSpanContext().getSpanId();
    Context context =
        Context.root().with(request).with(Baggage.builder().put("tenant", "a").build());
    List<String> seen;
    try (Pumphouse house = mode.openSession(createTracingBuilder())) {
      house.registerHandler("describe", TracedTasks::describeContext);
      TaskHandle<List<String>> task;
      try (Scope unused = context.makeCurrent()) {
        task =
            house.submit(
                TracedTasks.crashOnceAndCallHandler(),
                TaskOptions.defaults().name("convert").retry(Retry.attempts(2)));
      }
      seen = task.await();

      assertThat(house.submit(TracedTasks.describeOwnContext()).await())
          .isEqualTo(TracedTasks.describeContext());
    }

    assertThat(spans).hasSize(3);
    assertThat(spans.subList(0, 2))
        .extracting(
            SpanData::getName,
            SpanData::getParentSpanId,
            span -> span.getAttributes().get(longKey("pumphouse.attempt")),
            span -> span.getStatus().getStatusCode(),
            span -> span.getAttributes().get(stringKey("error.type")))
        .containsExactly(
            tuple("convert", requestId, 1L, StatusCode.ERROR, "crash"),
            tuple("convert", requestId, 2L, StatusCode.UNSET, null));
    assertThat(seen).containsExactly(requestId + "a", spans.get(1).getSpanId() + "a");
  }

  @Test
  void prefetchedTasksKeepTheirOwnContexts() {
    try (Pumphouse house = createTracingBuilder().embedded()) {
      List<Span> requests = Stream.generate(this::startRequestSpan).limit(500).toList();
      List<TaskHandle<String>> tasks =
          requests.stream().map(request -> submitIn(request, house)).toList();

      assertThat(tasks.stream().map(TaskHandle::await).toList())
          .isEqualTo(
              requests.stream().map(span -> span.getSpanContext().getSpanId() + null).toList());
    }

    assertThat(spans).hasSize(500);
  }

  private static TaskHandle<String> submitIn(Span request, Pumphouse house) {
    try (Scope unused = request.makeCurrent()) {
      return house.submit(TracedTasks.describeOwnContext());
    }
  }

  @Test
  void manualSessionGivesSubmitsAndBatchesTheirContextsAndRestoresTheCallersContext() {
    Span request = startRequestSpan();
    String expected = request.getSpanContext().getSpanId() + null;
    try (Pumphouse house = createTracingBuilder().manual()) {
      TaskHandle<String> task = submitIn(request, house);
      TaskHandle<String> cancelled = submitIn(request, house);
      cancelled.cancel();
      house.awaitAll(cancelled);
      try (Scope unused = request.makeCurrent()) {
        var unusedBatch = house.map(List.of(1), (runtime, n) -> n);
      }
      house.runAll();

      assertThat(task.result()).isEqualTo(expected);
      assertThat(Span.current().getSpanContext().isValid()).isFalse();
    }

    assertThat(spans)
        .hasSize(2)
        .allMatch(span -> span.getParentSpanId().equals(request.getSpanContext().getSpanId()));
  }

  @Test
  void eventsReachLogbackWithTheirLevelLoggerExceptionAndMdc() throws IOException {
    Path configuration =
        Files.writeString(
            directory.resolve("logback.xml"),
            """
            <configuration>
              <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
                <encoder><pattern>%level|%logger|%X{request}|%X{page}|%marker|%msg|%ex{0}%n</pattern></encoder>
              </appender>
              <logger name="shop" level="DEBUG"/>
              <root level="INFO"><appender-ref ref="out"/></root>
            </configuration>
            """);
    ProcessBuilder application =
        new ProcessBuilder(
            Program.JAVA,
            Program.C1_ONLY_OPTION,
            "-Dslf4j.provider=ch.qos.logback.classic.spi.LogbackServiceProvider",
            "-Dlogback.configurationFile=" + configuration,
            "-cp",
            ClassPaths.getApplicationClassPath()
                + File.pathSeparator
                + Program.ROOT.resolve("it-tests/target/logback")
                + "/*",
            LoggingApplication.class.getName(),
            ClassPaths.getTestClassDirectory().toString(),
            ClassPaths.getCodeLocation(Logger.class).toString());

    String output = Program.run(directory, application).awaitSuccess().readStdout();

    for (String request : List.of("r1", "r2")) {
      assertThat(output)
          .contains(
              "INFO|shop.Converter|%s|||in a pool|".formatted(request),
              "DEBUG|shop.Converter|%s||AUDIT|page 1 of {}|".formatted(request),
              "INFO|pumphouse.task|%s|||debug elsewhere: false|".formatted(request),
              "ERROR|pumphouse.task|%s|||from runtime|".formatted(request),
              "WARN|pumphouse.task.stderr|%s|||from stderr|".formatted(request),
              "INFO|shop.Main|%s|||in a handler|".formatted(request),
              "WARN|shop.Converter|%s|7||cannot read|java.io.IOException: truncated"
                  .formatted(request));
    }
    assertThat(output)
        .contains("INFO|shop.Main||||after the handlers|")
        .containsPattern("ERROR.*cannot lock.*LoggingApplication\\$LockException")
        .doesNotContain("hidden", "SLF4J");
  }
}
