package libraries;

import java.util.Arrays;
import java.util.Random;

/** Number crunching: an integer loop that C2 vectorises, and C1 does not. */
final class IntegerLoop {
  private static final int ARRAY_LENGTH = 65_536;

  private IntegerLoop() {}

  /** Runs all rounds in one invocation. {@code input} is a seed, a space and the round count. */
  static String computeChecksum(String input) {
    String[] fields = input.split(" ");
    Random random = new Random(Long.parseLong(fields[0]));
    long roundCount = Long.parseLong(fields[1]);
    int[] values = random.ints(ARRAY_LENGTH).toArray();
    int[] increments = random.ints(ARRAY_LENGTH).toArray();
    for (long round = 0; round < roundCount; round++) {
      for (int index = 0; index < values.length; index++) {
        values[index] = values[index] * 31 + increments[index];
      }
    }
    return Integer.toString(Arrays.hashCode(values));
  }
}
