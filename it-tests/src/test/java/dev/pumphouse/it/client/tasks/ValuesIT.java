package dev.pumphouse.it.client.tasks;

import static dev.pumphouse.it.support.Sessions.connectThroughProxy;
import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static dev.pumphouse.it.support.Sessions.getErrorText;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Outcome;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskFailedException;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.testkit.Proxy;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Serialisation of the values that tasks receive and return, and its failures. */
class ValuesIT {
  private static final int MEBIBYTE = 1 << 20;

  record Invoice(String customer, List<Path> pages, Map<DayOfWeek, Duration> hours)
      implements Serializable {}

  /** Serialises successfully, but always fails to deserialise. */
  static final class Unreadable extends Exception {
    private static final long serialVersionUID = 1L;

    Unreadable() {
      super("only the text arrives");
    }

    private void readObject(ObjectInputStream in) throws IOException {
      throw new IOException("refused to be read");
    }
  }

  static final class Unwritable extends Exception {
    private static final long serialVersionUID = 1L;
    final Object lock = new Object();

    Unwritable() {
      super("holds a lock");
    }
  }

  @InEveryClusterMode
  void anySerialisableValueMakesTheRoundTrip(ClusterMode mode) {
    Invoice invoice =
        new Invoice(
            "Zoë", List.of(Path.of("a b.pdf")), Map.of(DayOfWeek.MONDAY, Duration.ofHours(2)));
    List<Object> values =
        Arrays.asList(invoice, null, true, 1, 2L, 0.5, 'c', "", "😀 \uD83D", Path.of("/etc"));
    try (Pumphouse house = mode.openSession(createReusingBuilder(1))) {
      assertThat(house.map(values, (runtime, value) -> runtime.call("echo", value)).results())
          .isEqualTo(values);
    }
  }

  @InEveryClusterMode
  void taskExceptionIsTheCauseOfTheExceptionsOfAwaitAndTheFuture(ClusterMode mode) {
    try (Pumphouse house = mode.openSession()) {
      TaskHandle<String> task = house.submit(runtime -> Files.readString(Path.of("/no/such/file")));

      assertThatThrownBy(task::await)
          .isInstanceOf(TaskFailedException.class)
          .hasCauseInstanceOf(NoSuchFileException.class);
      assertThatThrownBy(task.future()::get)
          .isInstanceOf(ExecutionException.class)
          .hasRootCauseInstanceOf(NoSuchFileException.class);
      assertThatThrownBy(task::result).hasCauseInstanceOf(NoSuchFileException.class);
      assertThat(getErrorText(task)).isEqualTo("java.nio.file.NoSuchFileException: /no/such/file");
    }
  }

  @InEveryClusterMode
  void nonSerialisableValueIsRejectedOrFailsOnlyItsTask(ClusterMode mode) {
    Thread captured = Thread.currentThread();
    Unreadable unreadable = new Unreadable();
    try (Pumphouse house = mode.openSession(createReusingBuilder(2))) {
      assertThatThrownBy(() -> house.submit(runtime -> captured.getName()))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContainingAll(captured.getClass().getName(), "not Serializable");

      Map<TaskHandle<?>, String> reasons = new LinkedHashMap<>();
      reasons.put(house.submit(runtime -> new Object()), "holds a java.lang.Object");
      reasons.put(house.submit(runtime -> new Unreadable()), "refused to be read");
      reasons.put(house.submit(runtime -> unreadable.getMessage()), "refused to be read");
      reasons.put(
          house.execute(
              runtime -> {
                throw new Unwritable();
              }),
          "holds a lock");
      reasons.put(
          house.execute(
              runtime -> {
                throw new Unreadable();
              }),
          "only the text arrives");

      reasons.forEach(
          (task, reason) -> {
            assertThatThrownBy(task::await).hasMessageContaining(reason);
            assertThat(task.state()).isEqualTo(TaskState.FAILED);
          });
      assertThat(
              house.map(
                  List.of("a", new Object(), "c"),
                  (runtime, input) -> input,
                  BatchOptions.defaults().inOrder()))
          .extracting(Outcome::state)
          .containsExactly(TaskState.COMPLETED, TaskState.FAILED, TaskState.COMPLETED);
    }
  }

  @InEveryClusterMode
  void valuesUpToTheSizeLimitWorkAndLargerOnesFailOnlyTheirTask(ClusterMode mode) {
    byte[] large = new byte[5 * MEBIBYTE];
    byte[] tooLarge = new byte[65 * MEBIBYTE];
    String[] sizeAndLimit = {"6815744", "64 MiB"};
    try (Pumphouse house = mode.openSession(createReusingBuilder(1).workerHeapMebibytes(512))) {
      house.registerHandler("tooLarge", () -> tooLarge);
      house.publish("large", large);

      assertThatThrownBy(() -> house.publish("tooLarge", tooLarge))
          .hasMessageContainingAll(sizeAndLimit);
      assertThatThrownBy(house.submit(runtime -> tooLarge.length)::await)
          .hasMessageContainingAll(sizeAndLimit);
      assertThatThrownBy(house.submit(runtime -> new byte[65 * MEBIBYTE])::await)
          .hasMessageContainingAll(sizeAndLimit);
      assertThat(house.submit(runtime -> runtime.tryCall("tooLarge")).await().error())
          .hasMessageContainingAll(sizeAndLimit);

      assertThat(
              house
                  .submit(runtime -> runtime.call(byte[].class, "echo", (Object) large).length)
                  .await())
          .isEqualTo(large.length);
      assertThat(house.submit(runtime -> runtime.getValue(byte[].class, "large")).await().length)
          .isEqualTo(large.length);
      assertThat(house.submit(runtime -> new byte[64 * MEBIBYTE]).await().length)
          .isEqualTo(64 * MEBIBYTE);
    }
  }

  @Test
  void unreadResultsSpillToTheStoreAndAreFetchedOnDemand() throws IOException {
    try (Proxy proxy = new Proxy(ClusterMode.getSharedCluster().getPort());
        Pumphouse house = connectThroughProxy(proxy, createReusingBuilder(2))) {
      List<TaskHandle<byte[]>> tasks = submitMebibyteTasks(house, 48);
      house.awaitAll();
      assertThat(house.pollCompleted().size()).isEqualTo(48);
      assertThat(proxy.getBytesToPeers()).isLessThan(34L * MEBIBYTE);

      assertThat(readLastBytes(tasks)).isEqualTo(listIntegers(48));
      assertThat(proxy.getBytesToPeers()).isGreaterThan(48L * MEBIBYTE);
    }
  }

  @Test
  void handleKeepsASpilledResultAfterClose() {
    List<TaskHandle<byte[]>> tasks;
    try (Pumphouse house = createReusingBuilder(2).embedded()) {
      tasks = submitMebibyteTasks(house, 48);
      house.awaitAll();
    }

    assertThat(readLastBytes(tasks)).isEqualTo(listIntegers(48));
  }

  private static List<TaskHandle<byte[]>> submitMebibyteTasks(Pumphouse house, int count) {
    return listIntegers(count).stream()
        .map(n -> house.submit(runtime -> createFilledMebibyte(n)))
        .toList();
  }

  static byte[] createFilledMebibyte(int value) {
    byte[] bytes = new byte[MEBIBYTE];
    Arrays.fill(bytes, (byte) value);
    return bytes;
  }

  private static List<Integer> readLastBytes(List<TaskHandle<byte[]>> tasks) {
    return tasks.stream().map(task -> (int) task.result()[MEBIBYTE - 1]).toList();
  }

  @Test
  void listThatFillsMostOfTheHeapIsReportedAsTooLarge() {
    try (Pumphouse house = ClusterMode.builder().workerHeapMebibytes(150).embedded()) {
      TaskHandle<?> task =
          house.submit(runtime -> Stream.generate(() -> new byte[1024]).limit(100 << 10).toList());
      assertThatThrownBy(task::await).hasMessageContainingAll("the result takes 10", "64 MiB");
    }
  }
}
