package dev.pumphouse.spring;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.pumphouse.client.ConnectionState;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.task.Codec;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;

@Timeout(120)
class PumphouseAutoConfigurationTest {
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(PumphouseAutoConfiguration.class))
          .withPropertyValues("pumphouse.max-workers=1");
  private final ApplicationContextRunner inProcessRunner =
      runner.withPropertyValues("pumphouse.in-process=true");

  @Test
  void propertiesAndCustomizersConfigureASessionThatPumpsByItself() {
    runner
        .withPropertyValues(
            "pumphouse.max-tasks-per-worker=10",
            "pumphouse.worker-environment.GREETING=hello",
            "pumphouse.harmless-exceptions=java.lang.IllegalStateException")
        .withBean(
            PumphouseCustomizer.class, () -> builder -> builder.workerJvmOptions("-Dtarget=world"))
        .run(
            context -> {
              Pumphouse house = context.getBean(Pumphouse.class);
              house.registerHandler("getThreadName", () -> Thread.currentThread().getName());
              long workerPid = house.submit(runtime -> ProcessHandle.current().pid()).await();

              assertThat(house.submit(runtime -> runtime.call("getThreadName")).future().join())
                  .isEqualTo("pumphouse-pump-1");
              assertThat(
                      house
                          .submit(
                              runtime ->
                                  System.getenv("GREETING") + " " + System.getProperty("target"))
                          .await())
                  .isEqualTo("hello world");
              assertThatThrownBy(
                      house.submit(runtime -> WorkerBeans.getBean(runtime, String.class))::await)
                  .hasMessageContaining("it needs a @WorkerConfiguration class");
              assertThat(house.submit(runtime -> ProcessHandle.current().pid()).await())
                  .isEqualTo(workerPid)
                  .isNotEqualTo(ProcessHandle.current().pid());
            });
  }

  /** {@link Money} is neither serialisable nor a record. */
  record MoneyCodec() implements Codec {
    @Override
    public boolean supports(Class<?> type) {
      return type == Money.class;
    }

    @Override
    public byte[] encode(Object value) {
      return new byte[] {((Money) value).cents};
    }

    @Override
    public Object decode(byte[] bytes, Class<?> type) {
      return new Money(bytes[0]);
    }
  }

  static final class Money {
    final byte cents;

    Money(int cents) {
      this.cents = (byte) cents;
    }
  }

  @Test
  void codecBeansAreRegistered() {
    inProcessRunner
        .withBean(MoneyCodec.class)
        .run(
            context ->
                assertThat(
                        context
                            .getBean(Pumphouse.class)
                            .submit(runtime -> new Money(42))
                            .await()
                            .cents)
                    .isEqualTo((byte) 42));
  }

  @Test
  void healthAndMetersFollowTheSession() {
    inProcessRunner.run(
        context -> {
          Pumphouse house = context.getBean(Pumphouse.class);
          HealthIndicator indicator = context.getBean(HealthIndicator.class);
          MeterRegistry registry = new SimpleMeterRegistry();
          context.getBean(MeterBinder.class).bindTo(registry);
          assertThat(indicator.health().getStatus()).isEqualTo(Status.UP);

          house.awaitAll(
              house.submit(runtime -> 1), house.submit(runtime -> Integer.parseInt("x")));

          for (String state : List.of("completed", "failed")) {
            assertThat(
                    registry
                        .get("pumphouse.tasks.ended")
                        .tag("state", state)
                        .functionCounter()
                        .count())
                .isOne();
          }
          assertThat(registry.get("pumphouse.tasks.pending").tag("state", "unread").gauge().value())
              .isEqualTo(2);
          assertThat(registry.get("pumphouse.slots").gauge().value()).isOne();

          house.close();

          assertThat(indicator.health().getStatus()).isEqualTo(Status.DOWN);
          assertThat(indicator.health().getDetails())
              .containsEntry("connection", ConnectionState.CLOSED);
          assertThat(registry.get("pumphouse.connected").gauge().value()).isZero();
        });
  }

  @Test
  void shutdownWaitsForATaskAndServesItsCalls() {
    inProcessRunner.run(
        context -> {
          CountDownLatch closing = new CountDownLatch(1);
          context.addApplicationListener(new ClosingListener(closing));
          Pumphouse house = context.getBean(Pumphouse.class);
          house.registerHandler("awaitShutdown", () -> closing.await(1, MINUTES));
          TaskHandle<Object> task =
              house.submit(
                  runtime -> runtime.call("awaitShutdown") + " " + runtime.call("upper", "done"));

          context.close();

          assertThat(task.result()).isEqualTo("true DONE");
          assertThat(house.getConnectionState()).isEqualTo(ConnectionState.CLOSED);
        });
  }

  record ClosingListener(CountDownLatch closing)
      implements ApplicationListener<ContextClosedEvent> {
    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
      closing.countDown();
    }
  }

  @Test
  void shutdownKillsATaskThatOutlastsTheTimeout() {
    runner
        .withPropertyValues("pumphouse.shutdown-timeout=10ms")
        .run(
            context -> {
              TaskHandle<?> task =
                  context.getBean(Pumphouse.class).execute(runtime -> Thread.sleep(Long.MAX_VALUE));
              await().atMost(Duration.ofMinutes(1)).until(() -> task.state() == TaskState.RUNNING);

              context.close();

              assertThat(task.state()).isEqualTo(TaskState.KILLED);
              assertThat(ProcessHandle.current().children()).isEmpty();
            });
  }

  @Test
  void shutdownDoesNotWaitForADelayedTaskOfANamedSession(@TempDir Path directory) {
    inProcessRunner
        .withPropertyValues(
            "pumphouse.session=shop",
            "pumphouse.data-folder=" + directory,
            "pumphouse.shutdown-timeout=1h")
        .run(
            context -> {
              Pumphouse house = context.getBean(Pumphouse.class);
              house
                  .submit(runtime -> 1, TaskOptions.defaults().delay(Duration.ofHours(1)))
                  .awaitAccepted();

              context.close();

              assertThat(house.getConnectionState()).isEqualTo(ConnectionState.CLOSED);
            });
  }

  @Test
  void healthIndicatorObeysTheDefaultForAllIndicators() {
    inProcessRunner
        .withPropertyValues("management.health.defaults.enabled=false")
        .run(context -> assertThat(context).doesNotHaveBean(HealthIndicator.class));
  }

  @Test
  void applicationsOwnBeanIsMonitoredAndNotReplaced() {
    runner
        .withBean("own", Pumphouse.class, () -> Pumphouse.builder().manual())
        .run(
            context ->
                assertThat(context)
                    .hasSingleBean(Pumphouse.class)
                    .hasSingleBean(HealthIndicator.class)
                    .doesNotHaveBean(SessionLifecycle.class));
  }

  @Test
  void disabledStarterCreatesNoSession() {
    runner
        .withPropertyValues("pumphouse.enabled=false")
        .run(context -> assertThat(context).doesNotHaveBean(Pumphouse.class));
  }

  @Test
  void invalidPropertyFailsTheStartWithItsCause(@TempDir Path directory) {
    Map.of(
            "pumphouse.max-tasks-per-worker=0",
            "maxTasksPerWorker",
            "pumphouse.shutdown-timeout=-1s",
            "pumphouse.shutdown-timeout must not be negative",
            "pumphouse.ticket=" + directory.resolve("absent.ticket"),
            "absent.ticket")
        .forEach(
            (property, cause) ->
                runner
                    .withPropertyValues(property)
                    .run(
                        context ->
                            assertThat(context).getFailure().hasStackTraceContaining(cause)));
  }

  @Test
  void metadataDescribesEveryProperty() throws IOException {
    String metadata =
        Files.readString(Path.of("target/classes/META-INF/spring-configuration-metadata.json"));

    assertThat(PumphouseProperties.class.getRecordComponents())
        .extracting(RecordComponent::getName)
        .allSatisfy(
            name ->
                assertThat(metadata)
                    .containsPattern(
                        "\"pumphouse\\."
                            + DataObjectPropertyName.toDashedForm(name)
                            + "\",[^}]*\"description\""));
  }
}
