package dev.pumphouse.it.client.tasks;

import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskFailedException;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.Task;
import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Calls through {@code createProxy}, and the closing of a worker's state. */
class ProxyIT {
  @TempDir Path directory;

  interface Counter extends Closeable {
    int add(int amount);

    void throwException(Exception exception) throws IOException;

    CompletableFuture<Integer> addAsync(int amount);

    default void crash() {
      Runtime.getRuntime().halt(7);
    }

    default void hang() {
      while (true) {
        LockSupport.park();
      }
    }
  }

  /** Appends its total to a file when it is closed. */
  static final class FileCounter implements Counter {
    private final Path file;
    private int total;

    FileCounter(Path file) {
      this.file = file;
    }

    @Override
    public int add(int amount) {
      total += amount;
      return total;
    }

    @Override
    public void throwException(Exception exception) throws IOException {
      if (exception instanceof IOException declared) {
        throw declared;
      }
      throw (RuntimeException) exception;
    }

    @Override
    public CompletableFuture<Integer> addAsync(int amount) {
      return amount < 0
          ? CompletableFuture.failedFuture(new IOException("negative"))
          : CompletableFuture.supplyAsync(() -> add(amount));
    }

    @Override
    public void close() throws IOException {
      Files.writeString(file, total + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }
  }

  private Task<Counter> createFactory() {
    Path file = directory.resolve("totals");
    return runtime -> new FileCounter(file);
  }

  @Test
  void workerKeepsOneInstanceThroughDeclaredExceptionsAndClosesItWhenItRetires()
      throws IOException {
    try (Pumphouse house = createReusingBuilder(1).embedded()) {
      Counter counter = house.createProxy(Counter.class, createFactory());

      assertThat(counter.add(1)).isEqualTo(1);
      counter.close();
      assertThatThrownBy(() -> counter.throwException(new FileNotFoundException("a.pdf")))
          .isInstanceOf(FileNotFoundException.class)
          .hasMessage("a.pdf");
      assertThatThrownBy(counter.addAsync(-1)::get).cause().isExactlyInstanceOf(IOException.class);
      assertThat(counter.addAsync(2).join()).isEqualTo(3);

      assertThatThrownBy(() -> counter.throwException(new ArithmeticException()))
          .isInstanceOf(ArithmeticException.class);
      assertThat(counter.add(10)).isEqualTo(10);
      assertThat(house.createProxy(Counter.class, createFactory()).add(20)).isEqualTo(20);
      assertThat(house.pollCompleted()).isEmpty();
    }

    assertThat(directory.resolve("totals")).content().hasLineCount(3).contains("3", "10", "20");
  }

  @InEveryClusterMode
  void crashAndTimeoutThrowTaskFailedException(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(createReusingBuilder(1))) {
      Counter counter = house.createProxy(Counter.class, createFactory());
      Counter limited =
          house.createProxy(
              Counter.class,
              createFactory(),
              TaskOptions.defaults().timeout(Duration.ofMillis(50)));

      assertThatThrownBy(counter::crash)
          .isInstanceOfSatisfying(
              TaskFailedException.class,
              e -> assertThat(e.error().kind()).isEqualTo(TaskError.Kind.CRASH))
          .hasMessageContaining("Counter.crash");
      assertThatThrownBy(limited::hang)
          .isInstanceOfSatisfying(
              TaskFailedException.class, e -> assertThat(e.state()).isEqualTo(TaskState.TIMED_OUT));
    }
  }

  @Test
  void futureMethodReturnsBeforeItsTaskRunsAndManualSessionClosesTheInstance() {
    try (Pumphouse house = ClusterMode.builder().manual()) {
      Counter counter = house.createProxy(Counter.class, createFactory());
      Counter broken =
          house.createProxy(
              Counter.class,
              runtime -> {
                throw new IOException("no licence");
              });

      CompletableFuture<Integer> total = counter.addAsync(5);
      CompletableFuture<Integer> failed = broken.addAsync(5);
      assertThat(total).isNotDone();
      house.runAll();

      assertThat(total.join()).isEqualTo(5);
      assertThatThrownBy(failed::join)
          .cause()
          .isInstanceOf(TaskFailedException.class)
          .hasMessageContaining("the proxy's factory threw java.io.IOException: no licence");
      assertThat(Set.of(counter)).contains(counter).doesNotContain(broken);
      assertThat(counter).asString().contains("Counter");
      assertThatThrownBy(() -> house.createProxy(String.class, runtime -> ""))
          .hasMessageContaining("must be an interface");
      assertThatThrownBy(
              () ->
                  house.createProxy(
                      Counter.class, createFactory(), TaskOptions.defaults().idempotencyKey("k")))
          .hasMessageContaining("idempotencyKey");
    }

    assertThat(directory.resolve("totals")).hasContent("5");
  }

  @Test
  void interruptKillsTheCall() {
    try (Pumphouse house = createReusingBuilder(1).embedded()) {
      Counter counter = house.createProxy(Counter.class, createFactory());

      Thread.currentThread().interrupt();
      assertThatThrownBy(counter::hang).isInstanceOf(PumphouseException.class);

      assertThat(Thread.interrupted()).isTrue();
      Wait.until("the call to be killed", () -> house.stats().killedEver() == 1);
    }
  }
}
