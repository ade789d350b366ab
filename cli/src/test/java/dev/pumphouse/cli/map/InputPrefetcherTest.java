package dev.pumphouse.cli.map;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InputPrefetcherTest {
  @TempDir Path directory;

  private List<String> readLines(byte[] content, boolean nulSeparated) throws IOException {
    InputPrefetcher inputs =
        InputPrefetcher.open(Files.write(directory.resolve("in"), content), nulSeparated);
    List<String> lines = new ArrayList<>();
    inputs.iterator().forEachRemaining(lines::add);
    assertThat(inputs.getLineCount()).hasValue(lines.size());
    return lines;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"a é\nb\n", "a é\r\nb", "a é\rb\r", "\uFEFFa é\nb\n", "\uFEFF\n\na é\n \t\nb\n\n"})
  void lineEndingsBlankLinesAndByteOrderMarksAreIgnored(String text) throws IOException {
    assertThat(readLines(text.getBytes(UTF_8), false)).containsExactly("a é", "b");
  }

  @Test
  void nulSeparatedInputsMayContainLineBreaks() throws IOException {
    assertThat(readLines("a\nb\0 \0".getBytes(UTF_8), true)).containsExactly("a\nb", " ");
  }

  @Test
  void byteOrderMarksOfConcatenatedFilesAreRemovedFromLinesOnly() throws IOException {
    assertThat(readLines("\uFEFFa\n\uFEFF\uFEFFb\n".getBytes(UTF_8), false))
        .containsExactly("a", "b");
    assertThat(readLines("\uFEFFa\r\0".getBytes(UTF_8), true)).containsExactly("\uFEFFa\r");
  }

  @Test
  void bytesThatAreNotUtf8AreKept() throws IOException {
    assertThat(readLines("café\n".getBytes(ISO_8859_1), false)).containsExactly("caf\uDCE9");
  }

  @Test
  void lineThatCannotBeAnArgumentIsRejectedWithItsNumber() {
    assertThatThrownBy(() -> readLines("a\r\n\r\n\0".getBytes(UTF_8), false))
        .hasMessageContainingAll("line 3", "NUL");
    assertThatThrownBy(() -> readLines("a".getBytes(UTF_16), false))
        .hasMessageContainingAll("line 1", "UTF-16");
    assertThatThrownBy(() -> readLines("a\nb\0c".getBytes(UTF_8), false))
        .hasMessageContainingAll("line 2", "--null");
    assertThatThrownBy(() -> readLines("x".repeat(200_000).getBytes(UTF_8), false))
        .hasMessageContaining("128 KiB");
  }
}
