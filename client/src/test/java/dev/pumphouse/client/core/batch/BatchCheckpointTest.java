package dev.pumphouse.client.core.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.pumphouse.client.BatchChangedException;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.TestSession;
import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.proto.BatchCheckpointPage;
import dev.pumphouse.proto.State;
import dev.pumphouse.worker.ValueTypes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class BatchCheckpointTest {
  private record Row(int id, List<String> cells) implements Serializable {}

  private static BatchCheckpointPage createPage(String input, State state) {
    return BatchCheckpointPage.newBuilder()
        .setSize(2)
        .addFingerprints(Protocol.computeFingerprint(ByteString.copyFromUtf8(input)))
        .setStates(ByteString.copyFrom(new byte[] {(byte) state.getNumber()}))
        .build();
  }

  private static BatchCheckpoint storeParameters(Map<String, String> parameters) {
    return new BatchCheckpoint(
        "rows",
        BatchCheckpointPage.newBuilder()
            .addAllParameters(BatchParameters.digestValues(parameters, 7))
            .build());
  }

  private static Map<String, String> addSettings(String directory, String... environment) {
    return BatchParameters.addCommandSettings(Map.of(), List.of(environment), directory);
  }

  @Test
  void inputsAreComparedPageByPageAndMayBeAddedAtTheEnd() {
    BatchCheckpoint checkpoint =
        new BatchCheckpoint("rows", createPage("a", State.STATE_COMPLETED));
    assertThat(checkpoint.needsPage(0)).isFalse();
    assertThat(checkpoint.checkInput(0, TestSession.encodeTask("a"), "a").state())
        .isEqualTo(TaskState.COMPLETED);

    assertThat(checkpoint.needsPage(1)).isTrue();
    checkpoint.setPage(1, createPage("b", State.STATE_FAILED));
    assertThat(checkpoint.checkInput(1, TestSession.encodeTask("b"), "b").state())
        .isEqualTo(TaskState.FAILED);

    assertThat(checkpoint.needsPage(2)).isFalse();
    assertThat(checkpoint.checkInput(2, TestSession.encodeTask("c"), "c")).isNull();
  }

  @Test
  void inputThatTheFirstReleaseStoredAsAnObjectStreamIsUnchanged() throws IOException {
    ByteArrayOutputStream stored = new ByteArrayOutputStream();
    stored.write(9);
    try (ObjectOutputStream out = new ObjectOutputStream(stored)) {
      out.writeInt(1);
      out.writeObject(new Row(7, List.of("a")));
    }
    BatchCheckpointPage page =
        createPage("", State.STATE_COMPLETED).toBuilder()
            .setFingerprints(
                0, Protocol.computeFingerprint(ByteString.copyFrom(stored.toByteArray())))
            .build();
    BatchCheckpoint checkpoint = new BatchCheckpoint("rows", page);
    Function<Row, EncodedTask> encoder =
        EncodedTask.createInputEncoder(
            (runtime, row) -> row, ValueTypes.of(Row.class.getClassLoader()));
    Row same = new Row(7, List.of("a"));
    Row changed = new Row(8, List.of("a"));

    assertThat(checkpoint.checkInput(0, encoder.apply(same), same).state())
        .isEqualTo(TaskState.COMPLETED);
    assertThatThrownBy(() -> checkpoint.checkInput(0, encoder.apply(changed), changed))
        .isInstanceOf(BatchChangedException.class);
  }

  @Test
  void changedOrMissingInputIsRejected() {
    BatchCheckpoint checkpoint =
        new BatchCheckpoint("rows", createPage("a", State.STATE_COMPLETED));

    assertThatThrownBy(() -> checkpoint.checkInput(0, TestSession.encodeTask("x"), "x"))
        .isInstanceOf(BatchChangedException.class)
        .hasMessageContaining("input 1 (x)");
    assertThatThrownBy(() -> checkpoint.checkInputCount(1)).hasMessageContaining("now there are 1");
  }

  @Test
  void commandsResumeOnlyWithTheSameVariablesAndDirectory() {
    BatchCheckpoint checkpoint = storeParameters(addSettings("/one", "A=1", "B=2"));

    assertThat(checkpoint.checkParameters(addSettings("/one", "B=0", "B=2", "A=1"), 7)).hasSize(2);
    assertThatThrownBy(() -> checkpoint.checkParameters(addSettings("/one", "A=1"), 7))
        .hasMessageContaining("workerEnvironment has changed");
    assertThatThrownBy(() -> checkpoint.checkParameters(addSettings("/two", "A=1", "B=2"), 7))
        .hasMessageContaining("the working directory has changed");
  }

  @Test
  void settingsThatTheCallerDeclaresAreNotAddedAgain() {
    Map<String, String> declared = Map.of("--env A", "1", "the working directory", "/declared");

    assertThat(BatchParameters.addCommandSettings(declared, List.of("A=1"), "/one"))
        .containsAllEntriesOf(declared)
        .containsEntry("workerEnvironment", "");
  }
}
