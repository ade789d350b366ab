package dev.pumphouse.worker;

import static java.util.Objects.requireNonNull;

import java.io.ObjectInputFilter;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the bytes of {@link StructureWriter}. They name classes to instantiate, so the JVM's
 * serialisation filter applies, as it does to an object stream.
 */
final class StructureReader {
  private record FilterQuery(
      Class<?> serialClass, long arrayLength, long depth, long references, long streamBytes)
      implements ObjectInputFilter.FilterInfo {}

  private final ByteBuffer in;
  private final ValueTypes types;
  private final List<Object> objects = new ArrayList<>();
  private final @Nullable ObjectInputFilter filter;

  private StructureReader(ByteBuffer in, ValueTypes types, @Nullable ObjectInputFilter filter) {
    this.in = in;
    this.types = types;
    this.filter = filter;
  }

  static @Nullable Object[] decode(String description, ByteBuffer in, ValueTypes types) {
    ObjectInputFilter filter =
        ObjectInputFilter.Config.getSerialFilterFactory()
            .apply(null, ObjectInputFilter.Config.getSerialFilter());
    return decode(description, in, types, filter);
  }

  static @Nullable Object[] decode(
      String description, ByteBuffer in, ValueTypes types, @Nullable ObjectInputFilter filter) {
    StructureReader reader = new StructureReader(in, types, filter);
    List<@Nullable Object> values = new ArrayList<>(4);
    try {
      while (in.hasRemaining()) {
        values.add(reader.readValue(0));
      }
      return reader.checkArrayLengths(values.toArray(), 0);
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      throw ValueException.ofDecodingFailure(description, e);
    }
  }

  private @Nullable Object readValue(int depth) throws ReflectiveOperationException {
    byte tag = in.get();
    if (tag == ValueCodec.REFERENCE) {
      return objects.get(in.getInt());
    }
    if (tag < ValueCodec.STRING) {
      return ValueCodec.readCompactValue(tag, in);
    }
    if (depth >= StructureWriter.MAX_DEPTH) {
      throw new ValueException("its depth exceeds " + StructureWriter.MAX_DEPTH, null);
    }
    Object object = readObject(tag, depth);
    objects.add(object);
    return object;
  }

  private Object readObject(byte tag, int depth) throws ReflectiveOperationException {
    if (tag <= ValueCodec.PATH) {
      return requireNonNull(ValueCodec.readCompactValue(tag, in));
    }
    if (tag == ValueCodec.NAMED_PARTS) {
      ClassLayout layout = types.resolveLayout((String) requireNonNull(readValue(depth + 1)));
      checkFilter(layout.type, -1, depth);
      return layout.fromParts(
          checkArrayLengths(readParts(layout.partNames.length, depth), depth + 1));
    }
    StandardType type = StandardType.getByTag(tag);
    int partCount = in.getInt();
    checkFilter(type.javaClass, -1, depth);
    if (type.isCollection()) {
      checkFilter(Object[].class, partCount / type.getPartsPerElement(), depth);
    }
    @Nullable Object[] parts = readParts(partCount, depth);
    // An array's only part is its bytes, whose length is a multiple of the array's.
    return type.fromParts(type.javaClass.isArray() ? parts : checkArrayLengths(parts, depth + 1));
  }

  /** The list grows as parts are read, so that a corrupt count cannot exhaust the heap. */
  private @Nullable Object[] readParts(int count, int depth) throws ReflectiveOperationException {
    List<@Nullable Object> parts = new ArrayList<>(Math.min(count, 1024));
    while (parts.size() < count) {
      parts.add(readValue(depth + 1));
    }
    return parts.toArray();
  }

  /** Returns {@code values}, unless the filter rejects the length of one that is an array. */
  private @Nullable Object[] checkArrayLengths(@Nullable Object[] values, int depth) {
    if (filter != null) {
      for (Object value : values) {
        if (value != null && value.getClass().isArray()) {
          checkFilter(value.getClass(), Array.getLength(value), depth);
        }
      }
    }
    return values;
  }

  private void checkFilter(Class<?> type, int arrayLength, int depth) {
    if (filter != null) {
      ObjectInputFilter.Status status =
          filter.checkInput(
              new FilterQuery(type, arrayLength, depth + 1L, objects.size(), in.position()));
      if (status == null || status == ObjectInputFilter.Status.REJECTED) {
        String length = arrayLength < 0 ? "" : " of length " + arrayLength;
        throw new ValueException(
            "the serialisation filter rejects " + type.getTypeName() + length, null);
      }
    }
  }
}
