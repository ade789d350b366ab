package dev.pumphouse.spring;

import dev.pumphouse.client.ConnectionState;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Stats;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The health indicator "pumphouse". Spring Boot 3 and 4 have its interface in other packages. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnSingleCandidate(Pumphouse.class)
@ConditionalOnExpression(
    "${management.health.pumphouse.enabled:${management.health.defaults.enabled:true}}")
final class HealthConfiguration {
  private static final String BEAN_NAME = "pumphouseHealthIndicator";

  /** Up if a task that is submitted now can run. Reading it makes no round trip. */
  record SessionHealth(String status, Map<String, Object> details) {
    static SessionHealth of(Pumphouse house) {
      ConnectionState connection = house.getConnectionState();
      Stats stats = house.stats();
      return new SessionHealth(
          connection == ConnectionState.CONNECTED && stats.slots() > 0 ? "UP" : "DOWN",
          new TreeMap<>(
              Map.of(
                  "connection", connection,
                  "slots", stats.slots(),
                  "queued", stats.queued(),
                  "running", stats.running())));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(HealthIndicator.class)
  static final class Boot4Configuration {
    @Bean(BEAN_NAME)
    @ConditionalOnMissingBean(name = BEAN_NAME)
    HealthIndicator createIndicator(Pumphouse house) {
      return () -> {
        SessionHealth health = SessionHealth.of(house);
        return Health.status(health.status()).withDetails(health.details()).build();
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(org.springframework.boot.actuate.health.HealthIndicator.class)
  @ConditionalOnMissingClass("org.springframework.boot.health.contributor.HealthIndicator")
  static final class Boot3Configuration {
    @Bean(BEAN_NAME)
    @ConditionalOnMissingBean(name = BEAN_NAME)
    org.springframework.boot.actuate.health.HealthIndicator createIndicator(Pumphouse house) {
      return () -> {
        SessionHealth health = SessionHealth.of(house);
        return org.springframework.boot.actuate.health.Health.status(health.status())
            .withDetails(health.details())
            .build();
      };
    }
  }
}
