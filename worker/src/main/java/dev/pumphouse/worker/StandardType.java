package dev.pumphouse.worker;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The JDK's classes that can be split into parts, and rebuilt from them as the same class. Stored
 * values contain the tags, which docs/protocol.md lists.
 */
enum StandardType {
  BYTE(16, Byte.class),
  SHORT(17, Short.class),
  CHARACTER(18, Character.class),
  FLOAT(19, Float.class),
  BIG_DECIMAL(20, BigDecimal.class),
  UUID(21, UUID.class),
  INSTANT(22, Instant.class),
  DURATION(23, Duration.class),
  LOCAL_DATE(24, LocalDate.class),
  LOCAL_DATE_TIME(25, LocalDateTime.class),
  OPTIONAL_INT(26, OptionalInt.class),
  OPTIONAL_LONG(27, OptionalLong.class),
  OPTIONAL_DOUBLE(28, OptionalDouble.class),
  OPTIONAL(32, Optional.class),
  INT_ARRAY(33, int[].class),
  LONG_ARRAY(34, long[].class),
  DOUBLE_ARRAY(35, double[].class),
  ARRAY_LIST(36, ArrayList.class),
  ARRAYS_AS_LIST(37, Arrays.asList().getClass()),
  EMPTY_LIST(38, Collections.emptyList().getClass()),
  SINGLETON_LIST(39, Collections.singletonList(0).getClass()),
  SHORT_IMMUTABLE_LIST(40, List.of(0).getClass()),
  IMMUTABLE_LIST(41, List.of().getClass()),
  HASH_SET(42, HashSet.class),
  LINKED_HASH_SET(43, LinkedHashSet.class),
  IMMUTABLE_SET(44, Set.of().getClass(), Set.of(0).getClass()),
  HASH_MAP(45, HashMap.class),
  IMMUTABLE_MAP(46, Map.of().getClass(), Map.of(0, 0).getClass());

  /** A longer array is left to an object stream, which needs no copy of it. */
  private static final int MAX_ARRAY_LENGTH = 1 << 16;

  private static final Map<Class<?>, StandardType> BY_CLASS = new HashMap<>();
  private static final @Nullable StandardType[] BY_TAG = new StandardType[Byte.MAX_VALUE + 1];

  static {
    for (StandardType type : values()) {
      BY_TAG[type.tag] = type;
      BY_CLASS.put(type.javaClass, type);
      BY_CLASS.put(type.otherJavaClass, type);
    }
  }

  final byte tag;
  final Class<?> javaClass;
  private final Class<?> otherJavaClass;

  StandardType(int tag, Class<?> javaClass) {
    this(tag, javaClass, javaClass);
  }

  StandardType(int tag, Class<?> javaClass, Class<?> otherJavaClass) {
    this.tag = (byte) tag;
    this.javaClass = javaClass;
    this.otherJavaClass = otherJavaClass;
  }

  static @Nullable StandardType findByClass(Class<?> type) {
    return BY_CLASS.get(type);
  }

  static StandardType getByTag(byte tag) {
    StandardType type = tag < 0 ? null : BY_TAG[tag];
    if (type == null) {
      throw new IllegalArgumentException("unknown tag " + tag);
    }
    return type;
  }

  /** Whether equal instances are interchangeable, and refer to no other object. */
  boolean isScalar() {
    return tag < OPTIONAL.tag;
  }

  /** Whether this is a list, a set or a map. */
  boolean isCollection() {
    return tag >= ARRAY_LIST.tag;
  }

  /** The number of parts that each element or entry has. The first is the key. */
  int getPartsPerElement() {
    return this == HASH_MAP || this == IMMUTABLE_MAP ? 2 : 1;
  }

  /** Whether another JVM could list the same elements in another order. */
  boolean hasUnstableOrder(@Nullable Object[] parts) {
    if (this == HASH_SET || this == HASH_MAP) {
      for (int i = 0; i < parts.length; i += getPartsPerElement()) {
        if (!(parts[i] instanceof String || parts[i] instanceof Number)) {
          return true; // An enum's hash code, for one, differs between JVMs.
        }
      }
    }
    return this == IMMUTABLE_SET || this == IMMUTABLE_MAP;
  }

  /** Returns null if {@code value} is too large to split. */
  @Nullable Object @Nullable [] toParts(Object value) {
    return switch (this) {
      case BYTE, SHORT -> pack(((Number) value).intValue());
      case CHARACTER -> pack((int) (Character) value);
      case FLOAT -> pack(Float.floatToRawIntBits((Float) value));
      case BIG_DECIMAL ->
          pack(((BigDecimal) value).unscaledValue().toByteArray(), ((BigDecimal) value).scale());
      case UUID ->
          pack(((UUID) value).getMostSignificantBits(), ((UUID) value).getLeastSignificantBits());
      case INSTANT -> {
        Instant instant = (Instant) value;
        yield pack(instant.getEpochSecond(), instant.getNano());
      }
      case DURATION -> pack(((Duration) value).toSeconds(), ((Duration) value).toNanosPart());
      case LOCAL_DATE -> pack(((LocalDate) value).toEpochDay());
      case LOCAL_DATE_TIME -> {
        LocalDateTime time = (LocalDateTime) value;
        yield pack(time.toLocalDate().toEpochDay(), time.toLocalTime().toNanoOfDay());
      }
      case OPTIONAL_INT ->
          ((OptionalInt) value).isEmpty() ? pack() : pack(((OptionalInt) value).getAsInt());
      case OPTIONAL_LONG ->
          ((OptionalLong) value).isEmpty() ? pack() : pack(((OptionalLong) value).getAsLong());
      case OPTIONAL_DOUBLE ->
          ((OptionalDouble) value).isEmpty()
              ? pack()
              : pack(((OptionalDouble) value).getAsDouble());
      case OPTIONAL -> ((Optional<?>) value).isEmpty() ? pack() : pack(((Optional<?>) value).get());
      case INT_ARRAY, LONG_ARRAY, DOUBLE_ARRAY -> packArray(value);
      case HASH_MAP, IMMUTABLE_MAP -> {
        List<@Nullable Object> parts = new ArrayList<>();
        for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
          parts.add(entry.getKey());
          parts.add(entry.getValue());
        }
        yield parts.toArray();
      }
      default -> ((Collection<?>) value).toArray();
    };
  }

  private static Object[] pack(Object... parts) {
    return parts;
  }

  private Object @Nullable [] packArray(Object array) {
    int length = Array.getLength(array);
    if (length > MAX_ARRAY_LENGTH) {
      return null;
    }
    ByteBuffer bytes = ByteBuffer.allocate(length * (this == INT_ARRAY ? 4 : 8));
    switch (this) {
      case INT_ARRAY -> bytes.asIntBuffer().put((int[]) array);
      case LONG_ARRAY -> bytes.asLongBuffer().put((long[]) array);
      default -> bytes.asDoubleBuffer().put((double[]) array);
    }
    return pack((Object) bytes.array());
  }

  /** Throws a {@link RuntimeException} if {@code parts} are not from {@link #toParts}. */
  Object fromParts(@Nullable Object[] parts) {
    return switch (this) {
      case BYTE -> (byte) getLong(parts[0]);
      case SHORT -> (short) getLong(parts[0]);
      case CHARACTER -> (char) getLong(parts[0]);
      case FLOAT -> Float.intBitsToFloat((int) getLong(parts[0]));
      case BIG_DECIMAL -> new BigDecimal(new BigInteger(getBytes(parts)), (int) getLong(parts[1]));
      case UUID -> new UUID(getLong(parts[0]), getLong(parts[1]));
      case INSTANT -> Instant.ofEpochSecond(getLong(parts[0]), getLong(parts[1]));
      case DURATION -> Duration.ofSeconds(getLong(parts[0]), getLong(parts[1]));
      case LOCAL_DATE -> LocalDate.ofEpochDay(getLong(parts[0]));
      case LOCAL_DATE_TIME ->
          LocalDate.ofEpochDay(getLong(parts[0])).atTime(LocalTime.ofNanoOfDay(getLong(parts[1])));
      case OPTIONAL_INT ->
          parts.length == 0 ? OptionalInt.empty() : OptionalInt.of((int) getLong(parts[0]));
      case OPTIONAL_LONG ->
          parts.length == 0 ? OptionalLong.empty() : OptionalLong.of(getLong(parts[0]));
      case OPTIONAL_DOUBLE ->
          parts.length == 0
              ? OptionalDouble.empty()
              : OptionalDouble.of((Double) requireNonNull(parts[0]));
      case OPTIONAL -> Optional.ofNullable(parts.length == 0 ? null : parts[0]);
      case INT_ARRAY, LONG_ARRAY, DOUBLE_ARRAY -> unpackArray(ByteBuffer.wrap(getBytes(parts)));
      case ARRAY_LIST -> new ArrayList<>(Arrays.asList(parts));
      case ARRAYS_AS_LIST -> Arrays.asList(parts);
      case EMPTY_LIST -> Collections.emptyList();
      case SINGLETON_LIST -> Collections.singletonList(parts[0]);
      case SHORT_IMMUTABLE_LIST -> List.copyOf(Arrays.asList(parts));
      // The list may be from a stream, and then it accepts null.
      case IMMUTABLE_LIST -> Arrays.stream(parts).toList();
      case HASH_SET -> new HashSet<>(Arrays.asList(parts));
      case LINKED_HASH_SET -> new LinkedHashSet<>(Arrays.asList(parts));
      case IMMUTABLE_SET -> Set.copyOf(Arrays.asList(parts));
      case HASH_MAP -> toHashMap(parts);
      case IMMUTABLE_MAP -> Map.copyOf(toHashMap(parts));
    };
  }

  private static long getLong(@Nullable Object part) {
    return ((Number) requireNonNull(part)).longValue();
  }

  private static byte[] getBytes(@Nullable Object[] parts) {
    return (byte[]) requireNonNull(parts[0]);
  }

  private Object unpackArray(ByteBuffer bytes) {
    int length = bytes.remaining() / (this == INT_ARRAY ? 4 : 8);
    Object array = Array.newInstance(javaClass.getComponentType(), length);
    switch (this) {
      case INT_ARRAY -> bytes.asIntBuffer().get((int[]) array);
      case LONG_ARRAY -> bytes.asLongBuffer().get((long[]) array);
      default -> bytes.asDoubleBuffer().get((double[]) array);
    }
    return array;
  }

  private static Map<@Nullable Object, @Nullable Object> toHashMap(@Nullable Object[] parts) {
    Map<@Nullable Object, @Nullable Object> map = new HashMap<>();
    for (int i = 0; i < parts.length; i += 2) {
      map.put(parts[i], parts[i + 1]);
    }
    return map;
  }
}
