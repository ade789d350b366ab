package dev.pumphouse.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import dev.pumphouse.client.Pumphouse;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.context.Scope;
import io.opentelemetry.sdk.testing.junit5.OpenTelemetryExtension;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

@Timeout(120)
class TelemetryTest {
  @RegisterExtension final OpenTelemetryExtension telemetry = OpenTelemetryExtension.create();

  private static String logAndGetTraceId() {
    LoggerFactory.getLogger("shop").warn("out of stock");
    return Span.current().getSpanContext().getTraceId();
  }

  @Test
  void logsAndTracesReachTheApplicationWithNoProperty() {
    CompletableFuture<ILoggingEvent> firstEvent = new CompletableFuture<>();
    AppenderBase<ILoggingEvent> appender =
        new AppenderBase<>() {
          @Override
          protected void append(ILoggingEvent event) {
            event.prepareForDeferredProcessing();
            firstEvent.complete(event);
          }
        };
    appender.start();
    ((Logger) LoggerFactory.getLogger("shop")).addAppender(appender);

    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(PumphouseAutoConfiguration.class))
        .withBean(
            OpenTelemetry.class,
            telemetry::getOpenTelemetry,
            definition -> definition.setDestroyMethodName(""))
        .run(
            context -> {
              Span request =
                  telemetry.getOpenTelemetry().getTracer("test").spanBuilder("request").startSpan();
              try (Scope scope = request.makeCurrent();
                  MDC.MDCCloseable order = MDC.putCloseable("order", "17")) {
                assertThat(
                        context
                            .getBean(Pumphouse.class)
                            .submit(runtime -> logAndGetTraceId())
                            .await())
                    .isEqualTo(request.getSpanContext().getTraceId());
              }

              ILoggingEvent event = firstEvent.get();
              assertThat(event.getLevel()).isEqualTo(Level.WARN);
              assertThat(event.getFormattedMessage()).isEqualTo("out of stock");
              assertThat(event.getMDCPropertyMap()).containsEntry("order", "17");
              await().until(() -> !telemetry.getSpans().isEmpty());
              assertThat(telemetry.getSpans().get(0).getParentSpanId())
                  .isEqualTo(request.getSpanContext().getSpanId());
            });
  }
}
