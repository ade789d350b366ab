package dev.pumphouse.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

class EnvironmentSnapshotTest {
  private static Environment createWorkerEnvironment(
      Map<String, Object> systemProperties,
      Map<String, Object> variables,
      Map<String, Object> file) {
    StandardEnvironment application = new StandardEnvironment();
    application.setActiveProfiles("production");
    application
        .getPropertySources()
        .addLast(new MapPropertySource("systemProperties", systemProperties));
    application
        .getPropertySources()
        .addLast(new SystemEnvironmentPropertySource("systemEnvironment", variables));
    application.getPropertySources().addLast(new MapPropertySource("file", file));
    return EnvironmentSnapshot.of(application).createEnvironment();
  }

  @Test
  void profilesPrecedenceAndRelaxedBindingAreTheApplications() {
    Environment worker =
        createWorkerEnvironment(
            Map.of("my-shop.currency", "EUR"),
            Map.of(
                "MYSHOP_CURRENCY",
                "USD",
                "MYSHOP_READTIMEOUT",
                "5s",
                "SPRING_DATASOURCE_URL",
                "jdbc:x"),
            Map.of("my-shop.read-timeout", "1s", "my-shop.ports", List.of(80, 443)));

    assertThat(worker.getActiveProfiles()).containsExactly("production");
    assertThat(worker.getProperty("my-shop.currency")).isEqualTo("EUR");
    assertThat(worker.getProperty("my-shop.read-timeout", Duration.class)).hasSeconds(5);
    assertThat(worker.getProperty("spring.datasource.url")).isEqualTo("jdbc:x");
    assertThat(Binder.get(worker).bind("my-shop.ports", Bindable.listOf(Integer.class)).get())
        .containsExactly(80, 443);
  }

  @Test
  void unrelatedVariablesAndTheJvmsOwnPropertiesAreLeftOut() {
    Environment worker =
        createWorkerEnvironment(
            Map.of("java.home", "/application/jdk"),
            Map.of("REFERENCED_PASSWORD", "one", "UNRELATED_PASSWORD", "two"),
            Map.of("shop.password", "${REFERENCED_PASSWORD}"));

    assertThat(worker.getProperty("shop.password")).isEqualTo("one");
    assertThat(worker.getProperty("UNRELATED_PASSWORD")).isNull();
    assertThat(worker.getProperty("java.home")).isEqualTo(System.getProperty("java.home"));
  }

  @Test
  void unusedPropertyWithABadPlaceholderIsNoError() {
    Environment worker =
        createWorkerEnvironment(
            Map.of(),
            Map.of(),
            Map.of("circular", "${circular}", "missing", "${absent}", "valid", "1"));

    assertThat(worker.getProperty("valid")).isEqualTo("1");
  }
}
