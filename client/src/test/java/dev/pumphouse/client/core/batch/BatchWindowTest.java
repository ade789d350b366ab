package dev.pumphouse.client.core.batch;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class BatchWindowTest {
  private static final int SLOT_COUNT = 2;

  private long nowNanos;
  private final BatchWindow window = new BatchWindow(() -> nowNanos);

  /** Returns the number of tasks at which an empty window is full. */
  private int fillWindow(int slotCount) {
    int count = 0;
    while (window.hasCapacity(count, count, slotCount)) {
      count++;
    }
    return count;
  }

  private void endTasks(int count, Duration interval, long taskBytes) {
    for (int i = 0; i < count; i++) {
      nowNanos += interval.toNanos();
      window.recordTaskEnded(taskBytes);
    }
  }

  @Test
  void startsAtSixteenTasksOrTwoForEachSlot() {
    assertThat(fillWindow(SLOT_COUNT)).isEqualTo(16);
    assertThat(fillWindow(50)).isEqualTo(100);
  }

  @Test
  void refillsOnlyWhenAQuarterHasEnded() {
    fillWindow(SLOT_COUNT);

    assertThat(window.hasCapacity(13, 13, SLOT_COUNT)).isFalse();
    assertThat(window.hasCapacity(12, 12, SLOT_COUNT)).isTrue();
    assertThat(window.hasCapacity(15, 15, SLOT_COUNT)).isTrue();
  }

  @Test
  void growsFourfoldUpToAQuarterSecondOfTasksAndShrinksWhenTheySlow() {
    endTasks(16, Duration.ofMillis(1), 1);
    assertThat(fillWindow(SLOT_COUNT)).isEqualTo(64);

    endTasks(64, Duration.ofMillis(1), 1);
    assertThat(fillWindow(SLOT_COUNT)).isEqualTo(250);

    endTasks(250, Duration.ofSeconds(1), 1);
    assertThat(fillWindow(SLOT_COUNT)).isEqualTo(16);
  }

  @Test
  void largeResultsShrinkTheWindowToTwoTasksForEachSlot() {
    endTasks(1, Duration.ZERO, 64 << 20);

    assertThat(fillWindow(SLOT_COUNT)).isEqualTo(2 * SLOT_COUNT);
  }

  @Test
  void outcomesThatAreNotTakenCloseTheWindow() {
    assertThat(window.hasCapacity(0, 65_535, SLOT_COUNT)).isTrue();
    assertThat(window.hasCapacity(0, 65_536, SLOT_COUNT)).isFalse();
  }
}
