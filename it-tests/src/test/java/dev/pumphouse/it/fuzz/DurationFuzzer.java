package dev.pumphouse.it.fuzz;

import static com.google.common.base.Verify.verify;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.common.util.Durations;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The durations of the command line. */
public final class DurationFuzzer implements FuzzTarget {
  private static final Pattern PART = Pattern.compile("([0-9.]+)([a-z]+)");
  private static final Map<String, Integer> UNIT_MILLIS =
      Map.of("ms", 1, "s", 1000, "m", 60_000, "h", 3_600_000, "d", 86_400_000);

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    new DurationFuzzer().checkInput(input);
  }

  @Override
  public List<byte[]> createSeeds() {
    return FuzzTarget.encodeTexts("500ms", "0s", "1.25m", "1d2h3m4s5ms", "999999999d".repeat(50));
  }

  @Override
  public boolean checkInput(byte[] input) {
    String text = new String(input, UTF_8);
    long millis;
    try {
      millis = Durations.parse(text).toMillis();
    } catch (IllegalArgumentException e) {
      verify(e.getMessage().contains(text), "the error does not quote the input: %s", e);
      return false;
    }
    double expectedMillis =
        PART.matcher(text)
            .results()
            .mapToDouble(part -> Double.parseDouble(part.group(1)) * UNIT_MILLIS.get(part.group(2)))
            .sum();
    double roundingError = text.length() * (1 + Math.ulp(expectedMillis));
    verify(Math.abs(millis - expectedMillis) <= roundingError, "%s is %s ms", text, millis);
    return true;
  }
}
