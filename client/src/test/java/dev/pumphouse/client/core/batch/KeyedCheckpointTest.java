package dev.pumphouse.client.core.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.proto.BatchCheckpointPage;
import dev.pumphouse.proto.State;
import org.junit.jupiter.api.Test;

class KeyedCheckpointTest {
  private static final int KEY_COUNT = 1000;

  @Test
  void keysKeepTheirIndexesAcrossPagesAndInAnyOrder() {
    KeyedCheckpoint firstRun = new KeyedCheckpoint("rows");
    KeyedCheckpoint secondRun = new KeyedCheckpoint("rows");
    for (int index = 0; index < KEY_COUNT; index++) {
      secondRun.addPage(
          BatchCheckpointPage.newBuilder()
              .addFingerprints(0)
              .addKeys(firstRun.claimKey("row " + index).digest())
              .setStates(ByteString.copyFrom(new byte[] {State.STATE_COMPLETED_VALUE}))
              .build());
    }

    for (int index = KEY_COUNT - 1; index >= 0; index--) {
      KeyedCheckpoint.InputKey key = secondRun.claimKey("row " + index);
      assertThat(key.checkpointIndex()).isEqualTo(index);
      assertThat(secondRun.findEntry(key))
          .isEqualTo(new CheckpointEntry(TaskState.COMPLETED, 0, null));
    }
    KeyedCheckpoint.InputKey newKey = secondRun.claimKey("new row");
    assertThat(newKey.checkpointIndex()).isEqualTo(KEY_COUNT);
    assertThat(secondRun.findEntry(newKey)).isNull();
    assertThatThrownBy(() -> secondRun.claimKey("row 7"))
        .hasMessage("two inputs of batch \"rows\" have the key \"row 7\"");
  }
}
