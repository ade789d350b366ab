package dev.pumphouse.it.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.stream.Stream;

/**
 * A parser under test. Each implementation also has Jazzer's entry point, {@code public static void
 * fuzzerTestOneInput(byte[])}, and uses neither Jazzer nor JUnit.
 */
interface FuzzTarget {
  /** Returns valid inputs, from which fuzzing starts. */
  List<byte[]> createSeeds() throws Exception;

  /**
   * Returns true if the parser accepts {@code input}, and false if it rejects it with its
   * documented exception. Anything that this method throws is a finding.
   */
  boolean checkInput(byte[] input) throws Exception;

  static List<FuzzTarget> listTargets() {
    return List.of(
        new CronFuzzer(),
        new DurationFuzzer(),
        new FrameFuzzer(),
        new JournalFuzzer(),
        new TicketFuzzer(),
        new ValueFuzzer());
  }

  static FuzzTarget getTarget(String name) {
    return listTargets().stream()
        .filter(target -> target.getName().equals(name))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("there is no fuzz target " + name));
  }

  default String getName() {
    return getClass().getSimpleName();
  }

  static List<byte[]> encodeTexts(String... texts) {
    return Stream.of(texts).map(text -> text.getBytes(UTF_8)).toList();
  }
}
