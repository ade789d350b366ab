package dev.pumphouse.it.fuzz;

import static com.google.common.base.Verify.verify;

import dev.pumphouse.task.Task;
import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Encoded values: arguments, results and blackboard entries. */
public final class ValueFuzzer implements FuzzTarget {
  private static final ClassLoader LOADER = ValueFuzzer.class.getClassLoader();

  private record Page(int number, Optional<String> title, Set<TimeUnit> units) {}

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    new ValueFuzzer().checkInput(input);
  }

  @Override
  public List<byte[]> createSeeds() {
    String captured = getName();
    Task<String> lambda = runtime -> captured;
    return Stream.of(
            new Object[] {null, true, false, 1, 2L, 3.0},
            new Object[] {"texté", new byte[] {1, 2}, Path.of("/a/b")},
            new Object[] {'c'},
            new Object[] {new Page(1, Optional.of(captured), Set.of(TimeUnit.DAYS))},
            new Object[] {new Object[] {new Page(1, Optional.empty(), Set.of())}},
            new Object[] {List.of(Path.of("a")), Map.of("key", new int[] {1})},
            new Object[] {lambda})
        .map(values -> ValueCodec.encodeAll("the seed", values))
        .toList();
  }

  @Override
  public boolean checkInput(byte[] input) {
    Object[] values;
    try {
      ValueCodec.decode("the first value", ByteBuffer.wrap(input), LOADER);
      values = ValueCodec.decodeAll("the input", ByteBuffer.wrap(input), LOADER);
    } catch (ValueException e) {
      return false;
    }
    // Objects from a stream need not have an equals method.
    if (!ValueCodec.hasObjects(input[0])) {
      ByteBuffer encoded = ByteBuffer.wrap(ValueCodec.encodeAll("the values", values));
      verify(
          Arrays.deepEquals(values, ValueCodec.decodeAll("the values", encoded, LOADER)),
          "a round trip changes the values");
    }
    return true;
  }
}
