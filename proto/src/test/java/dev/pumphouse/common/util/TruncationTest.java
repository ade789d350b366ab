package dev.pumphouse.common.util;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TruncationTest {
  @ParameterizedTest
  @CsvSource({
    "abc,  4, abc,  abc",
    "abc,  3, abc,  abc",
    "abc,  2, ab,   ab...",
    "abc,  0, '',   ...",
    "a😀b, 2, a,    a...",
    "a😀b, 3, a😀, a😀..."
  })
  void resultIsTheLongestPrefixOfWholeCodePoints(
      String text, int maxChars, String expectedTruncated, String expectedAbbreviated) {
    assertThat(Truncation.truncate(text, maxChars)).isEqualTo(expectedTruncated);
    assertThat(Truncation.abbreviate(text, maxChars)).isEqualTo(expectedAbbreviated);
  }
}
