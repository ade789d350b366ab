package dev.pumphouse.worker;

import java.io.Serializable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Encodes records, enums, Kotlin objects and {@linkplain StandardType standard types} as their
 * parts, which takes a small fraction of an object stream's time. Objects are numbered as they are
 * completed, and one that occurs again is encoded as its number.
 */
final class StructureWriter {
  /** A deeper value, and so any cycle, is left to an object stream. */
  static final int MAX_DEPTH = 64;

  /** Up to this many objects, a search is faster than computing identity hash codes. */
  private static final int MAX_SEARCHED_OBJECTS = 24;

  private final ValueTypes types;
  private final BoundedBuffer out = new BoundedBuffer();
  private final Object[] firstObjects = new Object[MAX_SEARCHED_OBJECTS];
  private @Nullable IdentityHashMap<Object, Integer> numbersOfLaterObjects;
  private int objectCount;

  /** Null unless equal values must have equal bytes. Maps each scalar to its first occurrence. */
  private final @Nullable Map<Object, Object> firstScalars;

  private StructureWriter(ValueTypes types, boolean deterministic) {
    this.types = types;
    this.firstScalars = deterministic ? new HashMap<>() : null;
  }

  /**
   * Returns null if an object cannot be split into parts.
   *
   * @param deterministic whether the bytes must not depend on the JVM or on the build
   */
  static byte @Nullable [] encode(
      String description, @Nullable Object[] values, ValueTypes types, boolean deterministic) {
    StructureWriter writer = new StructureWriter(types, deterministic);
    writer.out.write(ValueCodec.STRUCTURE);
    try {
      return writer.writeValues(values, 0) ? writer.out.toByteArray(description) : null;
    } catch (ValueException e) {
      throw e;
    } catch (ReflectiveOperationException | RuntimeException e) {
      throw new ValueException(description + " cannot be serialised: " + e, e);
    }
  }

  private boolean writeValues(@Nullable Object[] values, int depth)
      throws ReflectiveOperationException {
    for (Object value : values) {
      if (!writeValue(value, depth)) {
        return false;
      }
    }
    return true;
  }

  private boolean writeValue(@Nullable Object value, int depth)
      throws ReflectiveOperationException {
    if (value == null) {
      out.write(ValueCodec.NULL);
    } else if (value instanceof Boolean flag) {
      out.write(flag ? ValueCodec.TRUE : ValueCodec.FALSE);
    } else if (value instanceof Integer number) {
      writeNumber(ValueCodec.INT, number, Integer.BYTES);
    } else if (value instanceof Long number) {
      writeNumber(ValueCodec.LONG, number, Long.BYTES);
    } else if (value instanceof Double number) {
      writeNumber(ValueCodec.DOUBLE, Double.doubleToRawLongBits(number), Long.BYTES);
    } else {
      Object object = toFirstOccurrence(value);
      int number = findNumber(object);
      if (number >= 0) {
        writeNumber(ValueCodec.REFERENCE, number, Integer.BYTES);
      } else if (depth < MAX_DEPTH && writeObject(object, depth)) {
        assignNumber(object);
      } else {
        return false;
      }
    }
    return true;
  }

  private boolean writeObject(Object object, int depth) throws ReflectiveOperationException {
    byte[] body = ValueCodec.toCompactBody(object);
    if (body != null) {
      writeNumber(ValueCodec.getCompactTag(object), body.length, Integer.BYTES);
      out.write(body, 0, body.length);
      return true;
    }
    StandardType standardType = StandardType.findByClass(object.getClass());
    if (standardType != null) {
      return writeStandardObject(standardType, object, depth);
    }
    ClassLayout layout =
        types.getLayout(
            object instanceof Enum<?> constant ? constant.getDeclaringClass() : object.getClass());
    @Nullable Object[] parts = layout.toParts(object);
    if (parts != null) {
      out.write(ValueCodec.NAMED_PARTS);
      return writeValue(layout.getDescriptor(/* withChecksum= */ firstScalars == null), depth + 1)
          && writeValues(parts, depth + 1);
    }
    Object copy = object instanceof Serializable ? null : CollectionViews.copyView(object);
    return copy != null && writeObject(copy, depth);
  }

  private boolean writeStandardObject(StandardType type, Object object, int depth)
      throws ReflectiveOperationException {
    @Nullable Object[] parts = type.toParts(object);
    if (parts != null && firstScalars != null && type.hasUnstableOrder(parts)) {
      parts = sortByEncodedKey(parts, type.getPartsPerElement(), depth + 1);
    }
    if (parts == null) {
      return false;
    }
    writeNumber(type.tag, parts.length, Integer.BYTES);
    return writeValues(parts, depth + 1);
  }

  /** Returns null if a key cannot be encoded, or two keys have the same bytes. */
  private @Nullable Object @Nullable [] sortByEncodedKey(
      @Nullable Object[] parts, int partsPerElement, int depth)
      throws ReflectiveOperationException {
    Map<byte[], Integer> indexes = new TreeMap<>(Arrays::compare);
    for (int i = 0; i < parts.length; i += partsPerElement) {
      StructureWriter writer = new StructureWriter(types, /* deterministic= */ true);
      if (!writer.writeValue(parts[i], depth)
          || indexes.put(writer.out.toByteArray("a key"), i) != null) {
        return null;
      }
    }
    @Nullable Object[] sorted = new Object[parts.length];
    int offset = 0;
    for (int index : indexes.values()) {
      System.arraycopy(parts, index, sorted, offset, partsPerElement);
      offset += partsPerElement;
    }
    return sorted;
  }

  private void writeNumber(byte tag, long number, int byteCount) {
    out.write(tag);
    for (int shift = (byteCount - 1) * Byte.SIZE; shift >= 0; shift -= Byte.SIZE) {
      out.write((int) (number >> shift));
    }
  }

  /**
   * Whether two equal strings are one object often depends on a cache, and differs between runs.
   */
  private Object toFirstOccurrence(Object value) {
    if (firstScalars == null) {
      return value;
    }
    StandardType type = StandardType.findByClass(value.getClass());
    boolean scalar =
        type == null
            ? value instanceof String || PathEncoding.isDefaultPath(value)
            : type.isScalar();
    Object first = scalar ? firstScalars.putIfAbsent(value, value) : null;
    return first == null ? value : first;
  }

  private int findNumber(Object object) {
    for (int i = 0; i < Math.min(objectCount, MAX_SEARCHED_OBJECTS); i++) {
      if (firstObjects[i] == object) {
        return i;
      }
    }
    return numbersOfLaterObjects == null ? -1 : numbersOfLaterObjects.getOrDefault(object, -1);
  }

  private void assignNumber(Object object) {
    if (objectCount < MAX_SEARCHED_OBJECTS) {
      firstObjects[objectCount] = object;
    } else {
      if (numbersOfLaterObjects == null) {
        numbersOfLaterObjects = new IdentityHashMap<>();
      }
      numbersOfLaterObjects.put(object, objectCount);
    }
    objectCount++;
  }
}
