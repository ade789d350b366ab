package dev.pumphouse.worker.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LineSplitterTest {
  private static List<String> splitLines(byte[] bytes, int bytesPerWrite) {
    List<String> lines = new ArrayList<>();
    LineSplitter splitter =
        new LineSplitter() {
          @Override
          protected void onLine(String text) {
            lines.add(text);
          }
        };
    for (int offset = 0; offset < bytes.length; offset += bytesPerWrite) {
      splitter.write(bytes, offset, Math.min(bytesPerWrite, bytes.length - offset));
    }
    splitter.finish();
    return lines;
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 100})
  void terminatorsAreStrippedAndTheLastLineNeedsNone(int bytesPerWrite) {
    assertThat(splitLines("uno\r\n\nañ€\nlast".getBytes(UTF_8), bytesPerWrite))
        .containsExactly("uno", "", "añ€", "last");
    assertThat(splitLines("only\n".getBytes(UTF_8), bytesPerWrite)).containsExactly("only");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 7, 8192, 100_000})
  void longLineIsSplitBetweenCharacters(int bytesPerWrite) {
    String text = "x" + "😀€".repeat(5000);

    List<String> lines = splitLines(text.getBytes(UTF_8), bytesPerWrite);

    assertThat(String.join("", lines)).isEqualTo(text);
    assertThat(lines).hasSize(5).allMatch(line -> line.getBytes(UTF_8).length <= 8192 + 3);
  }

  @Test
  void invalidUtf8IsSplitToo() {
    byte[] continuations = new byte[100_000];
    Arrays.fill(continuations, (byte) 0x80);

    assertThat(splitLines(continuations, 1000))
        .hasSize(13)
        .allMatch(line -> line.length() <= 8192 + 3);
  }
}
