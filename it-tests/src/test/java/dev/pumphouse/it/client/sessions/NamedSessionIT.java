package dev.pumphouse.it.client.sessions;

import static dev.pumphouse.it.support.Sessions.configureNamedSession;
import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static dev.pumphouse.it.support.Sessions.getSessionName;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.ExecutionLog;
import dev.pumphouse.it.support.FileLatch;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Sessions;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.CallResult;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Sessions that outlive their client. */
class NamedSessionIT {
  @TempDir Path directory;

  private Pumphouse openNamedSession(ClusterMode mode) {
    return mode.openSession(configureNamedSession(mode, directory, createReusingBuilder(1)));
  }

  @InEveryClusterMode
  void nextClientReceivesUnreadOutcomesAndKeepsKeysValuesAndCounters(ClusterMode mode) {
    TaskOptions key = TaskOptions.defaults().idempotencyKey("once");
    String unreadId;
    try (Pumphouse first = openNamedSession(mode)) {
      first.publish("rate", 21);
      first.submit(runtime -> "read", key).await();
      unreadId = first.submit(runtime -> "unread", TaskOptions.defaults().name("report")).id();
      first.awaitAll();

      assertThatThrownBy(() -> openNamedSession(mode))
          .isInstanceOf(PumphouseException.class)
          .hasMessageContaining("another");
    }

    try (Pumphouse second = openNamedSession(mode)) {
      List<TaskHandle<?>> unread = second.pollCompleted();

      assertThat(unread.stream().map(task -> task.id() + " " + task.name() + " " + task.result()))
          .containsExactly(unreadId + " report unread");
      assertThat(second.submit(runtime -> "again", key).await()).isEqualTo("read");
      assertThat(second.stats().finishedEver()).isEqualTo(2);
      assertThat(second.submit(runtime -> runtime.getValue("rate")).await()).isEqualTo(21);
    }
  }

  @Test
  void streamingCommandDoesNotWaitForAClientThatHasDetached() {
    Command largeOutput = Command.of("head", "-c", "8000000", "/dev/zero");
    String id;
    try (Pumphouse first = openNamedSession(ClusterMode.NETWORK)) {
      // No thread pumps, so backpressure blocks the command after its first mebibyte.
      TaskHandle<?> task =
          first.runCommand(largeOutput, TaskOptions.defaults(), (stderr, offset, data) -> {});
      id = task.id();
      Sessions.awaitState(task, TaskState.RUNNING);
    }

    try (Pumphouse second = openNamedSession(ClusterMode.NETWORK)) {
      CommandResult result = (CommandResult) second.find(id).orElseThrow().await();

      assertThat(result.stdoutSize()).isEqualTo(8_000_000);
    }
  }

  @InEveryClusterMode
  void closeOnlyDetachesAndTasksStayQueued(ClusterMode mode) {
    TaskOptions labelled = TaskOptions.defaults().requireLabel("test", getSessionName(directory));
    TaskHandle<String> unplaced;
    CompletableFuture<String> future;
    try (Pumphouse first = openNamedSession(mode)) {
      unplaced = first.submit(runtime -> "never placed", labelled);
      future = unplaced.future();
    }
    assertThatThrownBy(future::join).hasMessageContaining("detached");
    assertThatThrownBy(unplaced::await).hasMessageContaining("detached");

    try (Pumphouse second = openNamedSession(mode)) {
      TaskHandle<?> inherited = second.find(unplaced.id()).orElseThrow();
      assertThat(inherited.state()).isEqualTo(TaskState.QUEUED);

      inherited.cancel();
      second.awaitAll();
      assertThat(inherited.state()).isEqualTo(TaskState.CANCELLED);
    }
  }

  @Test
  void callWithoutAClientWaitsForTheNextOneOrFailsWithTheCause() throws IOException {
    FileLatch detached = FileLatch.create(directory, "detached");
    ExecutionLog calls = ExecutionLog.create(directory, "calls");
    PumphouseBuilder builder =
        configureNamedSession(ClusterMode.NETWORK, directory, createReusingBuilder(1));
    String id;
    try (Pumphouse first =
        ClusterMode.NETWORK.openSession(builder.callTimeout(Duration.ofMillis(500)))) {
      id =
          first
              .submit(
                  runtime -> {
                    CallResult reply = runtime.tryCall(detached.awaitAndReturn("answer"));
                    while (!reply.isSuccess()) {
                      calls.append(reply.error().getMessage());
                      reply = runtime.tryCall("answer");
                    }
                    return reply.value();
                  })
              .id();
    }
    detached.open();
    Wait.until("a failed call", () -> !calls.readLines().isEmpty());

    try (Pumphouse second = ClusterMode.NETWORK.openSession(builder)) {
      second.registerHandler("answer", () -> 42);

      assertThat(second.find(id).orElseThrow().await()).isEqualTo(42);
      assertThat(calls.readLines().get(0))
          .contains("no client was attached", getSessionName(directory));
    }
  }

  @InEveryClusterMode
  void sessionsAreListedAndRemoved(ClusterMode mode) {
    String name = getSessionName(directory);
    try (Pumphouse owner = openNamedSession(mode)) {
      owner.awaitAll(owner.submit(runtime -> 1));
      assertThatThrownBy(() -> owner.removeSession(name))
          .isInstanceOf(PumphouseException.class)
          .hasMessageContaining(name);
    }

    try (Pumphouse operator =
        mode.openSession(
            configureNamedSession(mode, directory, createReusingBuilder(1))
                .session(name + "-operator"))) {
      assertThat(operator.sessions())
          .anyMatch(
              session ->
                  session.name().equals(name) && !session.attached() && session.unread() == 1);
      operator.removeSession(name);
      assertThat(operator.sessions()).noneMatch(session -> session.name().equals(name));
    }
    try (Pumphouse recreated = openNamedSession(mode)) {
      assertThat(recreated.pollCompleted()).isEmpty();
    }
  }

  @Test
  void embeddedNamedSessionRequiresADataDirectory() {
    assertThatThrownBy(() -> ClusterMode.builder().session("nightly").embedded())
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("dataFolder");
  }
}
