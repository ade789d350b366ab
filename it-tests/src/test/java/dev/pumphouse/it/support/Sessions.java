package dev.pumphouse.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.testkit.Proxy;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Creates the sessions and tasks that many tests need. */
public final class Sessions {
  private Sessions() {}

  /**
   * Returns a builder that reuses workers, for tests that do not depend on a new worker per task.
   */
  public static PumphouseBuilder createReusingBuilder(int maxWorkers) {
    return ClusterMode.builder().maxWorkers(maxWorkers).maxTasksPerWorker(1_000_000);
  }

  /**
   * Names the session after {@code directory}, so that the same directory reopens the same session.
   */
  public static PumphouseBuilder configureNamedSession(
      ClusterMode mode, Path directory, PumphouseBuilder builder) {
    builder.session(getSessionName(directory));
    return mode == ClusterMode.EMBEDDED ? builder.dataFolder(directory.resolve("data")) : builder;
  }

  public static String getSessionName(Path directory) {
    return directory.getFileName().toString();
  }

  /**
   * Retries {@code opener} until the coordinator detects that a killed client's stream has closed.
   */
  public static Pumphouse openWhenReleased(Supplier<Pumphouse> opener) {
    AtomicReference<Pumphouse> house = new AtomicReference<>();
    Wait.until(
        "the session to be released",
        () -> {
          try {
            house.set(opener.get());
          } catch (PumphouseException e) {
            assertThat(e).hasMessageContaining("held by another client");
          }
          return house.get() != null;
        });
    return house.get();
  }

  public static Pumphouse connectThroughProxy(Proxy proxy, PumphouseBuilder builder) {
    return ClusterMode.NETWORK.openSession(builder.addresses(proxy.getAddress()));
  }

  public static List<Integer> listIntegers(int count) {
    return IntStream.range(0, count).boxed().toList();
  }

  public static List<TaskHandle<Integer>> submitIntegerTasks(Pumphouse house, int count) {
    return listIntegers(count).stream().map(n -> house.submit(runtime -> n)).toList();
  }

  /** Waits until {@code task} is in {@code state}, without calling {@code pump()}. */
  public static void awaitState(TaskHandle<?> task, TaskState state) {
    Wait.until(task + " to be " + state, () -> task.state() == state);
  }

  public static String getErrorText(TaskHandle<?> task) {
    return task.error().orElseThrow().toString();
  }
}
