package dev.pumphouse.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.Serializable;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ValueCodecTest {
  private static final ClassLoader LOADER = ValueCodecTest.class.getClassLoader();

  private record SampleRecord(String label, Path path, List<Object> items)
      implements Serializable {}

  private static Object[] roundTrip(Object... values) {
    return ValueCodec.decodeAll("it", ByteBuffer.wrap(ValueCodec.encodeAll("it", values)), LOADER);
  }

  private static String generateText(Random random) {
    // The two halves of a surrogate pair are adjacent only by chance.
    String[] fragments = {"a", "\0", "ñ", "€", "😀", "\n", "😀".substring(0, 1), "😀".substring(1)};
    return random
        .ints(random.nextInt(6), 0, fragments.length)
        .mapToObj(index -> fragments[index])
        .collect(Collectors.joining());
  }

  private static Object generateValue(Random random) {
    byte[] bytes = new byte[random.nextInt(40)];
    random.nextBytes(bytes);
    return switch (random.nextInt(11)) {
      case 0 -> null;
      case 1 -> random.nextBoolean();
      case 2 -> random.nextInt();
      case 3 -> random.nextLong();
      case 4 -> Double.longBitsToDouble(random.nextLong());
      case 5 ->
          List.of(Double.NaN, -0.0, Long.MIN_VALUE, (short) 1, 'c', 1f).get(random.nextInt(6));
      case 6, 7 -> generateText(random);
      case 8 -> bytes;
      case 9 -> Path.of("a b", "..", "n" + random.nextInt());
      default ->
          new SampleRecord(
              generateText(random), Path.of("/p"), List.of(random.nextLong(), Map.of(1, 2)));
    };
  }

  @Test
  void generatedValuesRoundTripAloneAndInLists() {
    for (int seed = 0; seed < 2000; seed++) {
      Random random = new Random(seed);
      Object[] values =
          Stream.generate(() -> generateValue(random)).limit(random.nextInt(5)).toArray();

      assertThat(Arrays.deepEquals(roundTrip(values), values)).as("seed %d", seed).isTrue();
      for (Object value : values) {
        assertThat(ValueCodec.decode("it", ByteBuffer.wrap(ValueCodec.encode("it", value)), LOADER))
            .as("seed %d", seed)
            .isEqualTo(value);
      }
    }
  }

  @Test
  void compactEncodingMatchesTheProtocolSpecification() {
    Object[] values = {null, false, true, 42, 7L, 1.0, "hi", new byte[] {-1}, Path.of("p")};

    assertThat(HexFormat.of().formatHex(ValueCodec.encodeAll("it", values)))
        .isEqualTo(
            "00 01 02 030000002a 040000000000000007 053ff0000000000000 06000000026869 0700000001ff 080000000170"
                .replace(" ", ""));
  }

  @Test
  void sharedReferencesStayShared() {
    List<String> shared = new ArrayList<>();

    Object[] decoded = roundTrip(shared, 1, shared);

    assertThat(decoded[0]).isSameAs(decoded[2]);
  }

  @Test
  void pathWhoseBytesAreNotTextKeepsThem() {
    Path absolute = Path.of(URI.create("file:///data/../caf%E9"));
    Path relative = absolute.subpath(1, 3);
    assertThat(absolute.toUri().toString()).endsWith("%E9");

    assertThat(roundTrip(absolute)[0]).isEqualTo(absolute);
    assertThat(roundTrip(List.of(relative))[0]).isEqualTo(List.of(relative));
  }

  @Test
  void unencodableValueIsRejectedWithTheCause() {
    List<Object> deep = new ArrayList<>();
    for (int i = 0; i < 100_000; i++) {
      deep = new ArrayList<>(List.of((Object) deep));
    }
    Object nested = deep;

    assertThatThrownBy(() -> ValueCodec.encode("the result", List.of(new Object())))
        .hasMessageStartingWith(
            "the result holds a java.lang.Object, which is not Serializable, at List[0].");
    assertThatThrownBy(() -> ValueCodec.encode("the result", nested))
        .hasMessageContaining("too deeply");
    assertThatThrownBy(() -> ValueCodec.encode("the result", new byte[ValueCodec.MAX_BYTES]))
        .isInstanceOf(ValueException.TooLarge.class);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "63",
        "0300",
        "067fffffff61",
        "07ffffffff",
        "080000000100",
        "09aced",
        "0a",
        "0a0b00000000",
        "0a247fffffff",
        "0a0c060000000141",
        "0a63"
      })
  void corruptBytesAreRejectedWithAValueException(String hex) {
    ByteBuffer bytes = ByteBuffer.wrap(HexFormat.of().parseHex(hex));

    assertThatThrownBy(() -> ValueCodec.decode("the reply", bytes, LOADER))
        .isInstanceOf(ValueException.class)
        .hasMessageStartingWith("the reply");
  }
}
