package dev.pumphouse.worker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.task.Codec;
import java.io.ObjectInputFilter;
import java.io.Serializable;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Values that are not {@code Serializable}, in a structure and in an object stream. */
class PlainValuesTest {
  private static final ClassLoader LOADER = PlainValuesTest.class.getClassLoader();
  private static final ValueTypes TYPES = ValueTypes.of(LOADER, List.of(new MoneyCodec()));

  private record Page(int number, Optional<String> title, List<String> lines) {}

  private record Box(Object content) {}

  private record Old(String name, int removed, long size) {}

  private record New(long size, String name, boolean added) {
    New {
      if (size < 0) {
        throw new IllegalArgumentException("size is " + size);
      }
    }
  }

  private record Interned(String name) implements Serializable {
    private Object readResolve() {
      return new Interned("resolved " + name);
    }
  }

  private static final class Order implements Serializable {
    private static final long serialVersionUID = 1L;
    final Map<String, List<Object>> lines = new HashMap<>();
  }

  private static final class Money {
    final String amount;

    Money(String amount) {
      this.amount = amount;
    }
  }

  private record MoneyCodec() implements Codec {
    @Override
    public boolean supports(Class<?> type) {
      return type == Money.class;
    }

    @Override
    public byte[] encode(Object value) {
      return ((Money) value).amount.getBytes(UTF_8);
    }

    @Override
    public Object decode(byte[] bytes, Class<?> type) {
      return new Money(new String(bytes, UTF_8));
    }
  }

  enum Form {
    STRUCTURE,
    OBJECT_STREAM;

    /** An array of objects puts the whole list into an object stream. */
    byte[] encode(Object value) {
      Object[] values = {value, this == STRUCTURE ? 'c' : new Object[0]};
      byte[] bytes = ValueCodec.encodeAll("it", values, TYPES);
      assertThat(bytes[0])
          .isEqualTo(this == STRUCTURE ? ValueCodec.STRUCTURE : ValueCodec.OBJECT_STREAM);
      return bytes;
    }

    @SuppressWarnings("unchecked")
    <T> T copy(T value) {
      return (T) decode(encode(value));
    }
  }

  private static Object decode(byte[] bytes) {
    return ValueCodec.decode("it", ByteBuffer.wrap(bytes), TYPES);
  }

  @ParameterizedTest
  @EnumSource
  void recordsAndStandardTypesKeepTheirValuesAndClasses(Form form) {
    record Local(char letter) {}
    List<Object> values =
        List.of(
            new Page(1, Optional.of("title"), List.of("a", "b")),
            new Page(-1, Optional.empty(), null),
            new Local('\uffff'),
            (byte) -1,
            (short) -2,
            -0.0f,
            Long.MIN_VALUE,
            0.1,
            new BigDecimal("-12.500"),
            new UUID(-1, 2),
            Instant.ofEpochSecond(-1, 2),
            Duration.ofSeconds(-1, 2),
            LocalDate.MIN,
            LocalDateTime.MAX,
            OptionalInt.of(1),
            OptionalLong.empty(),
            OptionalDouble.of(0.5),
            DayOfWeek.MONDAY,
            Path.of("a/b"),
            new ArrayList<>(List.of(1)),
            Arrays.asList(1, null),
            Collections.emptyList(),
            Collections.singletonList(null),
            Stream.of(1, null).toList(),
            new HashSet<>(Set.of(1, 2)),
            new LinkedHashSet<>(List.of(2, 1)),
            Set.of(1, 2, 3),
            new HashMap<>(Map.of("a", new Box(1))),
            Map.of(new Box(1), 1, new Box(2), 2));

    for (Object value : values) {
      assertThat(form.copy(new Box(value)).content()).isEqualTo(value).hasSameClassAs(value);
    }
    assertThat(form.copy(new int[] {1, -1})).containsExactly(1, -1);
    assertThat(form.copy(new long[] {1, -1})).containsExactly(1, -1);
    assertThat(form.copy(new double[] {0.5})).containsExactly(0.5);
  }

  @ParameterizedTest
  @EnumSource
  void sharedObjectsStayShared(Form form) {
    List<Box> boxes = IntStream.range(0, 50).mapToObj(n -> new Box(new ArrayList<>())).toList();

    List<Box> copy = form.copy(Stream.concat(boxes.stream(), boxes.stream()).toList());

    for (int i = 0; i < 50; i++) {
      assertThat(copy.get(i)).isSameAs(copy.get(i + 50)).isNotSameAs(copy.get(i + 1));
    }
  }

  @ParameterizedTest
  @EnumSource
  void viewsArriveAsCopiesInTheSameOrder(Form form) {
    Map<String, Integer> map = new HashMap<>(Map.of("b", 2, "a", 1, "c", 3));
    List<Collection<?>> views =
        List.of(map.keySet(), map.values(), new ArrayList<>(map.values()).subList(1, 3));

    for (Collection<?> view : views) {
      assertThat(form.copy(view).toArray()).isEqualTo(view.toArray());
    }
  }

  @Test
  void sortedAndWrappedViewsKeepTheirBehaviour() {
    TreeMap<String, Integer> map = new TreeMap<>(Map.of("a", 1, "b", 2));
    NavigableSet<String> descending = Form.OBJECT_STREAM.copy(map.descendingKeySet());

    assertThat(descending.higher("b")).isEqualTo("a");
    assertThat(Form.OBJECT_STREAM.copy(map.entrySet())).isEqualTo(map.entrySet());
    assertThat(Form.OBJECT_STREAM.copy(Collections.unmodifiableSet(map.keySet())))
        .isUnmodifiable()
        .containsExactly("a", "b");
  }

  @Test
  void viewWhoseCopyWouldLoseElementsIsRejected() {
    IdentityHashMap<Box, Integer> map = new IdentityHashMap<>();
    map.put(new Box(1), 1);
    map.put(new Box(1), 2);

    assertThatThrownBy(() -> ValueCodec.encode("it", map.keySet()))
        .hasMessageContaining("IdentityHashMap$KeySet, which is not Serializable");
  }

  /** Decodes {@code value} as a later build would, in which its class is {@link New}. */
  private static Object decodeAsNew(Form form, Old value) {
    String bytes = new String(form.encode(value), ISO_8859_1);
    return decode(bytes.replace("Test$Old", "Test$New").getBytes(ISO_8859_1));
  }

  @ParameterizedTest
  @EnumSource
  void recordIsRebuiltThroughItsConstructorByComponentName(Form form) {
    assertThat(decodeAsNew(form, new Old("a", 1, 2))).isEqualTo(new New(2, "a", false));
    assertThatThrownBy(() -> decodeAsNew(form, new Old("a", 1, -2)))
        .isInstanceOf(ValueException.class)
        .hasMessageContainingAll("the constructor of", "size is -2");
  }

  @Test
  void serialisableRecordKeepsItsHooks() {
    assertThat(decode(ValueCodec.encode("it", new Box(new Interned("a")))))
        .isEqualTo(new Box(new Interned("resolved a")));
  }

  @Test
  void recordThatContainsItselfIsRejectedUnlessTheCycleStartsOutsideIt() {
    Order order = new Order();
    Box box = new Box(order);
    order.lines.put("a", new ArrayList<>(List.of(box)));

    assertThatThrownBy(() -> ValueCodec.encode("it", box))
        .hasMessageContainingAll("contains itself", "at Box.content.lines[\"a\"][0]");
    Order copy = Form.OBJECT_STREAM.copy(order);
    assertThat(((Box) copy.lines.get("a").get(0)).content()).isSameAs(copy);
  }

  @Test
  void valueThatIsTooDeepForAStructureUsesAnObjectStream() {
    Box nested = new Box(null);
    for (int depth = 0; depth < StructureWriter.MAX_DEPTH + 2; depth++) {
      nested = new Box(nested);
      assertThat(decode(ValueCodec.encode("it", nested))).isEqualTo(nested);
    }
  }

  @Test
  void rejectionGivesThePathToTheField() {
    Order order = new Order();
    order.lines.put("books", List.of(1, new Box(Optional.of(Thread.currentThread()))));

    assertThatThrownBy(() -> ValueCodec.encodeAll("the task", new Object[] {1, order}, TYPES))
        .isInstanceOf(ValueException.class)
        .hasMessageContaining(
            "Thread, which is not Serializable, at Order.lines[\"books\"][1].content.get() in value"
                + " 2 of 2");
  }

  @Test
  void codecEncodesNestedObjectsAndIsNeededToDecodeThem() {
    byte[] bytes = Form.OBJECT_STREAM.encode(new Box(new Money("12 EUR")));

    assertThat(((Money) ((Box) decode(bytes)).content()).amount).isEqualTo("12 EUR");
    assertThatThrownBy(() -> ValueCodec.decode("it", ByteBuffer.wrap(bytes), LOADER))
        .hasMessageContaining("no codec that supports " + Money.class.getName());
    assertThatThrownBy(() -> ValueCodec.encode("it", new Money(null), TYPES))
        .hasMessageContaining("the codec of " + Money.class.getName() + " threw");
  }

  private static Object copyWithFilter(Object value, String filterPattern) {
    ByteBuffer bytes = ByteBuffer.wrap(Form.STRUCTURE.encode(value)).position(1);
    ObjectInputFilter filter = ObjectInputFilter.Config.createFilter(filterPattern);
    return StructureReader.decode("it", bytes, TYPES, filter)[0];
  }

  @Test
  void filterLimitsTheLengthOfEachArrayInAStructure() {
    for (Object array : List.of(new byte[5], new int[5], new long[5], new double[5])) {
      for (Object value : List.of(array, new Box(array), List.of(array), Optional.of(array))) {
        assertThat(copyWithFilter(value, "maxarray=5")).hasSameClassAs(value);
        assertThatThrownBy(() -> copyWithFilter(value, "maxarray=4"))
            .hasMessageContaining("rejects " + array.getClass().getTypeName() + " of length 5");
      }
    }
  }

  @Test
  void filterLimitsTheElementCountOfACollectionInAStructure() {
    for (Object value : List.of(List.of(1, 2, 3), Map.of(1, 1, 2, 2, 3, 3))) {
      assertThat(copyWithFilter(value, "maxarray=3")).isEqualTo(value);
      assertThatThrownBy(() -> copyWithFilter(value, "maxarray=2"))
          .hasMessageContaining("of length 3");
    }
  }

  @Test
  void allowListNeedsOnlyTheClassesOfAStructureWithoutCollections() {
    Box box = new Box(new UUID(1, 2));
    String filterPattern = Box.class.getName() + ";java.util.UUID;java.lang.Character;!*";

    assertThat(copyWithFilter(box, filterPattern)).isEqualTo(box);
  }

  @Test
  void equalInputsHaveEqualBytes() {
    String text = "text";
    Box first = new Box(List.of(text, text, Set.of("a", "b"), Map.of(1, 2, 3, 4)));
    Box second =
        new Box(
            List.of(text, new String(text.toCharArray()), Set.of("b", "a"), Map.of(3, 4, 1, 2)));

    byte[] bytes = ValueCodec.encodeInput(first, TYPES);

    assertThat(bytes).isEqualTo(ValueCodec.encodeInput(second, TYPES));
    assertThat(decode(bytes)).isEqualTo(first);
  }

  @Test
  void structureMatchesTheProtocolSpecification() {
    String descriptor = HexFormat.of().formatHex("java.time.DayOfWeek;0;name".getBytes(UTF_8));
    Object value = List.of(DayOfWeek.MONDAY, DayOfWeek.MONDAY);

    assertThat(HexFormat.of().formatHex(ValueCodec.encode("it", value)))
        .isEqualTo(
            ("0a 2800000002 0c 060000001a" + descriptor + "06000000064d4f4e444159 0b00000002")
                .replace(" ", ""));
  }

  @Test
  void workerOfALegacyClientWritesOnlyWhatThatClientCanRead() {
    ValueTypes legacy = ValueTypes.ofLegacyClient(LOADER);

    assertThat(ValueCodec.encode("it", List.of(1), legacy)).startsWith(ValueCodec.OBJECT_STREAM);
    assertThatThrownBy(() -> ValueCodec.encode("it", new Box(1), legacy))
        .hasMessageContaining("not Serializable");
  }
}
