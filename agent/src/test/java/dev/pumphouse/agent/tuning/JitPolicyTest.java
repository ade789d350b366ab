package dev.pumphouse.agent.tuning;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.proto.JitChoice;
import org.junit.jupiter.api.Test;

class JitPolicyTest {
  private final JitPolicy policy = new JitPolicy(/* c1Preferred= */ true);

  @Test
  void pinAppliesToOneSessionForALimitedTime() {
    policy.pinTiered(1, 0);
    policy.pinTiered(3, 0);

    assertThat(policy.chooseCompilers(1, JitPolicy.PIN_MILLIS - 1))
        .isEqualTo(JitChoice.JIT_CHOICE_TIERED_AGAIN);
    assertThat(policy.chooseCompilers(2, 0)).isEqualTo(JitChoice.JIT_CHOICE_C1_ONLY);
    assertThat(policy.chooseCompilers(1, JitPolicy.PIN_MILLIS))
        .isEqualTo(JitChoice.JIT_CHOICE_C1_ONLY);
  }

  @Test
  void warmUpOfAPinnedSessionDoesNotUndoTheRevision() {
    policy.pinTiered(1, 0);
    policy.preferTiered();

    policy.preferC1(1, 5000);
    assertThat(policy.chooseCompilers(2, 5000)).isEqualTo(JitChoice.JIT_CHOICE_TIERED);
    policy.preferC1(2, 5000);
    assertThat(policy.chooseCompilers(2, 5000)).isEqualTo(JitChoice.JIT_CHOICE_C1_ONLY);
  }

  @Test
  void classIsHotOnlyWithHalfOfTheLatestSamples() {
    for (int index = 0; index < 3 * JitPolicy.SAMPLE_COUNT; index++) {
      assertThat(policy.addSample("Parser" + index % 3)).isFalse();
    }
    for (int index = 1; index < JitPolicy.SAMPLE_COUNT / 2; index++) {
      assertThat(policy.addSample("Loop")).isFalse();
    }
    assertThat(policy.addSample("Loop")).isTrue();
  }
}
