package dev.pumphouse.worker.context;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SubmitContextTest {
  @Test
  void entryThatDoesNotFitIsReplacedByACount() {
    Map<String, String> mdc = Map.of("request", "r1", "body", "x".repeat(20_000));

    byte[] bytes = new SubmitContext(Map.of(), Map.of(), mdc).encode();

    assertThat(SubmitContext.decode(ByteBuffer.wrap(bytes)).mdc())
        .isEqualTo(Map.of("request", "r1", "pumphouse.omitted", "1"));
  }

  @Test
  void loggerHasTheLevelOfItsNearestAncestor() {
    Map<String, String> levels =
        Map.of("", SubmitContext.formatLevel(3), "shop.Cart", SubmitContext.formatLevel(0));

    assertThat(SubmitContext.findLevel(levels, "shop.Cart$Line")).isZero();
    assertThat(SubmitContext.findLevel(levels, "shop.CartService")).isEqualTo(3);
    assertThat(SubmitContext.findLevel(Map.of(), "shop")).isEqualTo(2);
  }
}
