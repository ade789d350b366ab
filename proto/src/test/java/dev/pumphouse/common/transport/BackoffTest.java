package dev.pumphouse.common.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BackoffTest {
  @Test
  void delaysStartShortAndNeverExceedOneSecond() {
    Backoff backoff = new Backoff();

    List<Long> delays = Stream.generate(backoff::nextDelayMillis).limit(10_000).toList();

    assertThat(delays.get(0)).isBetween(1L, 25L);
    assertThat(delays.subList(10, delays.size())).allMatch(delay -> delay >= 500 && delay <= 1000);
    assertThat(Set.copyOf(delays)).as("delays have jitter").hasSizeGreaterThan(100);
  }
}
