package dev.pumphouse.client.core.acks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.TestSession;
import dev.pumphouse.client.core.tasks.OutcomeFuture;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskOutcome;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When each way of reading an outcome acknowledges it. */
class AcknowledgementTest {
  private final ThreadReads thread = new ThreadReads();
  private TestSession client = TestSession.openNamed();

  private static final class FakeFuture implements OutcomeFuture {
    boolean consumed;

    @Override
    public void completeFromTask() {}

    @Override
    public boolean isDone() {
      return true;
    }

    @Override
    public boolean isConsumedByStages() {
      return consumed;
    }
  }

  private List<TaskRecord> runTasks(int count) {
    return Stream.generate(client::runTask).limit(count).toList();
  }

  private List<TaskRecord> pollCompleted() {
    return client.reads.pollCompleted(thread, task -> task);
  }

  private void readResult(TaskRecord task) {
    client.reads.readOnThread(task, thread, /* inCallback= */ false);
  }

  private void assertAcknowledged(List<TaskRecord> expected) {
    assertThat(client.takeAcks())
        .isEqualTo(expected.stream().map(record -> record.number).toList());
  }

  @Test
  void anonymousSessionAcknowledgesAtTheRead() {
    client = TestSession.openAnonymous();
    List<TaskRecord> tasks = runTasks(2);

    assertThat(pollCompleted()).isEqualTo(tasks);

    assertAcknowledged(tasks);
  }

  @Test
  void threadAcknowledgesWhenItReadsAgainAfterASubmit() {
    List<TaskRecord> tasks = runTasks(2);
    tasks.forEach(this::readResult);
    TaskRecord later = client.runTask();
    assertAcknowledged(List.of());

    readResult(later);
    assertAcknowledged(tasks);

    client.session.close();
    assertAcknowledged(List.of());
  }

  @Test
  void threadThatReadsNoMoreAcknowledgesNothingUntilTheSessionDoes() {
    TaskRecord task = client.runTask();
    client.reads.readOnThread(task, new ThreadReads(), /* inCallback= */ false);
    readResult(client.runTask());
    client.runTask();
    assertAcknowledged(List.of());

    client.reads.acknowledgeDelivered();

    assertThat(client.takeAcks()).contains(task.number).hasSize(2);
  }

  @Test
  void nextPollAcknowledgesUpToWhereAStreamThrew() {
    List<TaskRecord> tasks = runTasks(5);
    assertThatThrownBy(
            () ->
                pollCompleted().stream()
                    .forEach(task -> assertThat(task).isNotSameAs(tasks.get(2))))
        .isInstanceOf(AssertionError.class);
    assertAcknowledged(List.of());

    assertThat(pollCompleted()).isEmpty();

    assertAcknowledged(tasks.subList(0, 2));
  }

  @Test
  void closeAcknowledgesAStreamThatRanToItsEnd() {
    List<TaskRecord> tasks = runTasks(3);
    List<TaskRecord> stored = new ArrayList<>();
    List<TaskRecord> polled = pollCompleted();
    assertThat(polled.spliterator().trySplit()).isNull();
    polled.stream().forEachOrdered(stored::add);

    client.session.close();

    assertThat(stored).isEqualTo(tasks);
    assertAcknowledged(tasks);
  }

  @Test
  void closeAcknowledgesNothingOfALoopThatStoppedEarly() {
    runTasks(3);
    Iterator<TaskRecord> iterator = pollCompleted().iterator();
    iterator.next();
    iterator.next();

    client.session.close();

    assertAcknowledged(List.of());
  }

  @ParameterizedTest
  @CsvSource({"1, 0", "3, 2", "5, 5"})
  void indexedLoopThatStopsEarlyHasNotFinishedItsLastIndex(int visitedCount, int expectedCount) {
    List<TaskRecord> tasks = runTasks(5);
    List<TaskRecord> polled = pollCompleted();
    for (int index = 0; index < visitedCount; index++) {
      assertThat(polled.get(index)).isSameAs(tasks.get(index));
    }

    pollCompleted();

    assertAcknowledged(tasks.subList(0, expectedCount));
  }

  @Test
  void listenerAcknowledgesOnlyIfItReturns() {
    List<TaskRecord> tasks = runTasks(2);
    for (TaskRecord task : tasks) {
      assertThat(client.reads.beginListenerRead(task)).isTrue();
      client.reads.readOnThread(task, thread, /* inCallback= */ true);
      client.reads.endListenerRead(task, /* succeeded= */ task.equals(tasks.get(0)));
    }

    client.reads.acknowledgeDelivered();

    assertAcknowledged(tasks.subList(0, 1));
  }

  @Test
  void listenerDoesNotReadAnAwaitedTask() {
    TaskRecord task = client.runTask();
    task.beginAwait();

    assertThat(client.reads.beginListenerRead(task)).isFalse();
    assertThat(task.isRead()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void awaitThatOverlapsAListenerTakesOverTheOutcome(boolean readsBeforeListenerReturns) {
    TaskRecord task = client.runTask();
    assertThat(client.reads.beginListenerRead(task)).isTrue();
    task.beginAwait();
    if (readsBeforeListenerReturns) {
      readResult(task);
      task.endAwait(/* aborted= */ false);
    }
    client.reads.endListenerRead(task, /* succeeded= */ true);
    readResult(task);
    assertAcknowledged(List.of());

    readResult(client.runTask());

    assertAcknowledged(List.of(task));
  }

  @Test
  void futureIsAcknowledgedAtTheFirstSubmitAfterItsStagesHaveRun() {
    TaskRecord task = client.runTask();
    FakeFuture future = new FakeFuture();
    task.future = future;
    client.reads.readIntoFuture(task);
    client.submitTask();
    assertAcknowledged(List.of());

    future.consumed = true;
    client.submitTask();

    assertAcknowledged(List.of(task));
  }

  @Test
  void explicitSessionHoldsReadOutcomesAgainstItsLimitUntilAcknowledged() {
    client = TestSession.openExplicit(2);
    List<TaskRecord> tasks = runTasks(2);
    assertThat(pollCompleted()).isEqualTo(tasks);
    assertThat(pollCompleted()).isEmpty();
    assertAcknowledged(List.of());
    assertThat(client.submits.hasCapacity()).isFalse();
    assertThat(client.submits.isBlockedByUnreadOutcomes()).isTrue();
    assertThat(client.submits.createCapacityError())
        .hasMessageContainingAll("2 outcomes", "acknowledge()");

    client.reads.acknowledgeDelivered();

    assertAcknowledged(tasks);
    assertThat(client.submits.hasCapacity()).isTrue();
  }

  @Test
  void spilledResultIsAcknowledgedOnlyAfterItsFetch() {
    TaskRecord task = client.submitTask();
    TaskOutcome spilled =
        TaskOutcome.newBuilder().setState(State.STATE_COMPLETED).setStoredBytes(9).build();
    client.endTask(task.number, spilled, /* inNamedBatch= */ false);
    client.reads.acknowledgeOutcome(task);
    assertAcknowledged(List.of());

    client.session.acks.releaseSpilledValue(task);

    assertAcknowledged(List.of(task));
  }

  @Test
  void undecodableResultIsAcknowledgedAsAFailure() {
    TaskRecord task = client.runTask();
    Failure failure = Failure.newBuilder().setMessage("no such class").build();
    client.takeMessages();

    client.reads.recordDecodingFailure(task, failure);
    client.reads.acknowledgeOutcome(task);

    assertThat(task.getState()).isEqualTo(TaskState.FAILED);
    assertThat(client.takeMessages())
        .map(message -> message.getOutcomeAck().getDecodingFailure())
        .containsExactly(failure);
  }
}
