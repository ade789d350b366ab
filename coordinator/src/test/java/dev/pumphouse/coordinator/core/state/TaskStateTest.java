package dev.pumphouse.coordinator.core.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The legal transitions of a task. */
class TaskStateTest {
  @ParameterizedTest(name = "{0} may go to [{1}]")
  @CsvSource({
    "WAITING,      ASSIGNED UNREAD RELEASED",
    "ASSIGNED,     WAITING UNREAD RELEASED",
    "UNREAD,       UNREAD KEY_RETAINED RELEASED",
    "KEY_RETAINED, UNREAD KEY_RETAINED RELEASED",
    "RELEASED,     ''",
  })
  void onlyTheListedTransitionsAreLegal(TaskState from, String legalTargets) {
    for (TaskState to : TaskState.values()) {
      if (legalTargets.contains(to.name())) {
        assertThat(from.transitionTo(to)).isEqualTo(to);
      } else {
        assertThatThrownBy(() -> from.transitionTo(to))
            .isInstanceOf(IllegalStateException.class)
            .hasMessage("a task cannot go from " + from + " to " + to);
      }
    }
  }
}
