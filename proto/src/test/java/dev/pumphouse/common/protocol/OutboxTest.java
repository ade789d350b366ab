package dev.pumphouse.common.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.proto.Name;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OutboxTest {
  private final Outbox<Name> outbox = new Outbox<>();

  private void addMessages(String... texts) {
    Stream.of(texts).forEach(text -> outbox.add(Name.newBuilder().setName(text).build()));
  }

  private List<String> takeFrame() {
    Outbox.Batch<Name> batch = outbox.takeBatch();
    return batch == null ? List.of() : batch.messages().stream().map(Name::getName).toList();
  }

  @Test
  void atMostFourLargeFramesAreInFlight() {
    String large = "x".repeat(200_000);
    for (int frame = 0; frame < 4; frame++) {
      addMessages(large);
      assertThat(takeFrame()).hasSize(1);
    }
    addMessages(large);
    assertThat(takeFrame()).isEmpty();
  }

  @Test
  void messagesAddedWhileTwoFramesAreInFlightShareOneFrame() {
    for (String text : List.of("a", "b")) {
      addMessages(text);
      assertThat(takeFrame()).containsExactly(text);
    }
    addMessages("e", "f");
    assertThat(takeFrame()).isEmpty();

    outbox.markStored(1);

    assertThat(takeFrame()).containsExactly("e", "f");
  }

  @Test
  void deferredMessagesWaitForAnotherMessageOrAFlush() {
    outbox.addDeferred(Name.newBuilder().setName("a").build());
    assertThat(takeFrame()).isEmpty();
    addMessages("b");
    assertThat(takeFrame()).containsExactly("a", "b");

    outbox.addDeferred(Name.newBuilder().setName("c").build());
    assertThat(takeFrame()).isEmpty();
    outbox.requestFlush();
    assertThat(takeFrame()).containsExactly("c");
  }

  @Test
  void builderStaysOpenUntilTheNextMessageAndNumbersEachTask() {
    StringBuilder text = new StringBuilder("a");
    Supplier<Name> builder = () -> Name.newBuilder().setName(text.toString()).build();
    assertThat(outbox.appendToBuilder(builder, 1)).isEqualTo(1);
    assertThat(outbox.getOpenBuilder()).isSameAs(builder);
    text.append("b");
    assertThat(outbox.appendToBuilder(builder, 1)).isEqualTo(2);
    assertThat(takeFrame()).isEmpty();

    addMessages("c");

    assertThat(outbox.getOpenBuilder()).isNull();
    assertThat(takeFrame()).containsExactly("ab", "c");
    outbox.markStored(3);
    assertThat(outbox.isEmpty()).isTrue();
    assertThat(outbox.getByteCount()).isZero();
  }

  @Test
  void largeBuilderIsClosedAndSentWithoutAFlush() {
    Supplier<Name> builder = () -> Name.newBuilder().setName("large").build();
    outbox.appendToBuilder(builder, 200_000);

    assertThat(outbox.getOpenBuilder()).isNull();
    assertThat(takeFrame()).containsExactly("large");
  }

  @Test
  void rewindResendsUnacknowledgedMessagesWithTheSameSequence() {
    for (String text : List.of("a", "b")) {
      addMessages(text);
      assertThat(takeFrame()).containsExactly(text);
    }
    addMessages("c", "d");

    outbox.markStored(1);
    outbox.rewind();

    Outbox.Batch<Name> resent = outbox.takeBatch();
    assertThat(resent.messages()).extracting(Name::getName).containsExactly("b", "c", "d");
    assertThat(resent.sequence()).isEqualTo(4);
    outbox.markStored(4);
    assertThat(outbox.isEmpty()).isTrue();
    assertThat(outbox.getByteCount()).isZero();
  }

  @Test
  void frameEndsWithTheMessageThatExceedsTheFrameSize() {
    String half = "x".repeat(Protocol.FRAME_BYTES / 2);
    addMessages(half, half, "next");

    assertThat(takeFrame()).hasSize(2);
    assertThat(takeFrame()).containsExactly("next");
  }
}
