package dev.pumphouse.embedded.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.proto.Change;
import dev.pumphouse.proto.DefinitionImage;
import dev.pumphouse.proto.TaskImage;
import dev.pumphouse.proto.WorkerProfile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Compares the stored state of two cores. */
final class StoredStateAssertions {
  private StoredStateAssertions() {}

  static void assertSameState(
      String description, CoordinatorCore actualCore, CoordinatorCore expectedCore) {
    List<Object> actual = flattenSnapshot(actualCore);
    List<Object> expected = flattenSnapshot(expectedCore);
    for (int i = 0; i < Math.min(actual.size(), expected.size()); i++) {
      if (!actual.get(i).equals(expected.get(i))) {
        throw new AssertionError(
            "the states " + description + " differ: " + actual.get(i) + " and " + expected.get(i));
      }
    }
    assertThat(actual.size())
        .as("the sizes of the states " + description)
        .isEqualTo(expected.size());
    MemoryAssertions.assertSameUsage(description, actualCore, expectedCore);
  }

  /** A snapshot may repeat a definition or share it, so each task is listed with its definition. */
  private static List<Object> flattenSnapshot(CoordinatorCore core) {
    List<Change> changes = new ArrayList<>();
    core.takeSnapshot().writeTo(commit -> changes.addAll(commit.getChangesList()));
    List<Object> state = new ArrayList<>();
    Map<Long, WorkerProfile> profiles = new HashMap<>();
    Map<List<Object>, DefinitionImage> definitions = new HashMap<>();
    for (Change change : changes) {
      long session = change.getSession();
      if (change.hasDefinitionImage()) {
        DefinitionImage.Builder image = change.getDefinitionImage().toBuilder();
        if (image.hasProfile()) {
          profiles.put(session, image.getProfile());
        } else if (!image.getWithoutCode()) {
          image.setProfile(profiles.get(session));
        }
        if (image.getInTable()) {
          state.add(List.of(session, image.build()));
        }
        definitions.put(
            List.of(session, image.getDefinition().getId(), image.getWithoutCode()),
            image.clearInTable().build());
      } else if (change.hasTaskImage()) {
        TaskImage task = change.getTaskImage();
        List<Object> key =
            List.of(
                session, task.getSubmit().getDefinition(), task.getExecutionState().hasOutcome());
        state.add(
            List.of(
                session,
                task.toBuilder().setExecutionState(task.getExecutionState()).build(),
                definitions.get(key)));
      } else {
        state.add(change);
      }
    }
    return state;
  }
}
