package dev.pumphouse.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;

@Timeout(120)
class WorkerBeansTest {
  @ConfigurationProperties("shop")
  record ShopProperties(Duration readTimeout, String closedMarker) {}

  static final class Catalogue implements AutoCloseable {
    private final ShopProperties properties;
    private int useCount;

    Catalogue(ShopProperties properties) {
      this.properties = properties;
    }

    String describeUse() {
      return "use " + ++useCount + " with " + properties.readTimeout();
    }

    @Override
    public void close() throws IOException {
      Files.createFile(Path.of(properties.closedMarker()));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @AutoConfigurationPackage
  static class Application {
    @WorkerConfiguration
    @Profile("production")
    @EnableConfigurationProperties(ShopProperties.class)
    @ImportAutoConfiguration(PumphouseAutoConfiguration.class)
    static class Workers {
      @Bean
      Catalogue catalogue(ShopProperties properties) {
        return new Catalogue(properties);
      }
    }
  }

  @ParameterizedTest(name = "inProcess={0}")
  @ValueSource(booleans = {false, true})
  void workerHasItsOwnBeansWithTheApplicationsPropertiesAndNoSession(
      boolean inProcess, @TempDir Path directory) {
    Path closedMarker = directory.resolve("closed");
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(PumphouseAutoConfiguration.class))
        .withUserConfiguration(Application.class)
        .withBean(
            PumphouseCustomizer.class,
            () ->
                builder ->
                    builder.workerInit(
                        runtime -> WorkerBeans.getBean(runtime, Catalogue.class).describeUse()))
        .withInitializer(context -> context.getEnvironment().setActiveProfiles("production"))
        .withPropertyValues(
            "pumphouse.in-process=" + inProcess,
            "pumphouse.max-workers=1",
            "pumphouse.min-warm-workers=1",
            "pumphouse.max-tasks-per-worker=10",
            "pumphouse.worker-jvm-options=-XX:TieredStopAtLevel=1",
            "shop.read-timeout=5s",
            "shop.closed-marker=" + closedMarker)
        .run(
            context -> {
              assertThat(context).doesNotHaveBean(Catalogue.class);
              Pumphouse house = context.getBean(Pumphouse.class);

              for (String expected : new String[] {"use 2 with PT5S", "use 3 with PT5S"}) {
                assertThat(
                        house
                            .submit(
                                runtime ->
                                    WorkerBeans.getBean(runtime, Catalogue.class).describeUse())
                            .await())
                    .isEqualTo(expected);
              }
              assertThat(
                      house
                          .submit(
                              runtime ->
                                  WorkerBeans.getContext(runtime)
                                      .getBeanNamesForType(Pumphouse.class))
                          .await())
                  .isEmpty();
              if (!inProcess) {
                assertThat(house.submit(runtime -> listSessionBeansOfNewContext()).await())
                    .isEmpty();
              }
            });

    assertThat(closedMarker).exists();
  }

  private static String[] listSessionBeansOfNewContext() {
    try (var context = new AnnotationConfigApplicationContext(PumphouseAutoConfiguration.class)) {
      return context.getBeanNamesForType(Pumphouse.class);
    }
  }
}
