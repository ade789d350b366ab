package dev.pumphouse.spring;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.Tracing;
import dev.pumphouse.task.Codec;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.opentelemetry.api.OpenTelemetry;
import java.nio.file.Path;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/**
 * Opens a session from {@link PumphouseProperties}, unless the application has its own {@link
 * Pumphouse} bean. It does nothing in a worker, so a task never starts a second cluster.
 */
@AutoConfiguration
@Conditional(WorkerContext.OutsideWorkerCondition.class)
@ConditionalOnProperty(name = "pumphouse.enabled", matchIfMissing = true)
@EnableConfigurationProperties(PumphouseProperties.class)
@Import(HealthConfiguration.class)
public final class PumphouseAutoConfiguration {
  @ConditionalOnMissingBean(Pumphouse.class)
  @Configuration(proxyBeanMethods = false)
  static final class SessionConfiguration {
    @Bean
    SessionLifecycle pumphouseLifecycle(
        PumphouseProperties properties,
        ApplicationContext context,
        ObjectProvider<Codec> codecs,
        ObjectProvider<PumphouseCustomizer> customizers) {
      PumphouseBuilder builder = Pumphouse.builder();
      properties.configureBuilder(builder);
      codecs.orderedStream().forEach(builder::codec);
      customizers.orderedStream().forEach(customizer -> customizer.customize(builder));
      WorkerContext.findInit(context).ifPresent(builder::prependWorkerInit);
      return new SessionLifecycle(openSession(builder, properties), properties);
    }

    private static Pumphouse openSession(PumphouseBuilder builder, PumphouseProperties properties) {
      if (properties.inProcess()) {
        return builder.inProcess();
      }
      String ticket = properties.ticket();
      return ticket == null || ticket.isEmpty()
          ? builder.embedded()
          : builder.connect(Path.of(ticket));
    }

    @Bean(destroyMethod = "") // SessionLifecycle closes it.
    Pumphouse pumphouse(SessionLifecycle lifecycle) {
      return lifecycle.getPumphouse();
    }
  }

  @ConditionalOnClass(OpenTelemetry.class)
  @ConditionalOnProperty(name = "pumphouse.tracing", matchIfMissing = true)
  @Configuration(proxyBeanMethods = false)
  static final class TracingConfiguration {
    @Bean
    @Order(Ordered.HIGHEST_PRECEDENCE) // The application's customizers can override it.
    PumphouseCustomizer pumphouseTracing(ObjectProvider<OpenTelemetry> openTelemetry) {
      return builder ->
          openTelemetry.ifUnique(unique -> builder.tracing(Tracing.openTelemetry(unique)));
    }
  }

  @ConditionalOnClass(MeterBinder.class)
  @Configuration(proxyBeanMethods = false)
  static final class MetricsConfiguration {
    @Bean
    MeterBinder pumphouseMetrics(ObjectProvider<Pumphouse> house) {
      return registry -> house.ifUnique(unique -> SessionMeters.registerMeters(unique, registry));
    }
  }
}
