package dev.pumphouse.common.util;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ByteTextTest {
  @Test
  void randomBytesRoundTripThroughAProtobufString() {
    Random random = new Random(1);
    for (int round = 0; round < 20_000; round++) {
      byte[] bytes = new byte[random.nextInt(12)];
      for (int index = 0; index < bytes.length; index++) {
        bytes[index] = (byte) random.nextInt(1, 256);
      }
      String wire = ByteText.toWire(ByteText.decode(bytes, 0, bytes.length));

      String received = new String(wire.getBytes(UTF_8), UTF_8);

      assertThat(ByteText.encode(ByteText.fromWire(received))).isEqualTo(bytes);
    }
  }

  /** The low surrogate of U+1F4A9 is also the escape of the byte 0xA9. */
  @ParameterizedTest
  @ValueSource(strings = {"plain", "café", "\uFFFD", "\uD83D\uDCA9"})
  void validUtf8IsUnchanged(String text) {
    byte[] bytes = text.getBytes(UTF_8);

    assertThat(ByteText.decode(bytes, 0, bytes.length)).isEqualTo(text);
    assertThat(ByteText.toWire(text)).isEqualTo(text);
    assertThat(ByteText.encode(text)).isEqualTo(bytes);
  }

  @Test
  void surrogateThatIsNoByteIsRejected() {
    assertThatThrownBy(() -> ByteText.toWire("a\uD83D")).hasMessageContaining("U+D83D");
  }

  @EnabledOnOs(OS.LINUX)
  @ParameterizedTest
  @ValueSource(strings = {"caf\uDCE9", "/tmp/é+%41 \uDCFF/x", "../\uDCE9/./y"})
  void pathKeepsItsBytes(String text) {
    assertThat(ByteText.fromPath(ByteText.toPath(text))).isEqualTo(text);
  }
}
