package dev.pumphouse.worker;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.task.Codec;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * The serialisable objects that replace others in an object stream. Stored values contain the names
 * of these records and of their components. Each {@code Class} in them passes through the stream's
 * filter and checksums.
 */
@SuppressWarnings("ArrayRecordComponent")
final class Surrogates {
  private record StandardParts(byte tag, @Nullable Object[] parts) implements Serializable {}

  private record NamedParts(Class<?> type, String descriptor, @Nullable Object[] parts)
      implements Serializable {}

  private record CodecBytes(Class<?> type, byte[] bytes) implements Serializable {}

  private Surrogates() {}

  /** Returns {@code value} itself if it needs no surrogate, or has none. */
  static Object toSurrogate(Object value, ValueTypes types, boolean withChecksums) {
    Class<?> type = value.getClass();
    boolean serialisable = value instanceof Serializable;
    // Only a Kotlin object is replaced although it is serialisable, so that it stays a singleton.
    if (serialisable
        && (type.getClassLoader() == null || type.isRecord() || value instanceof Enum)) {
      return value;
    }
    StandardType standardType = StandardType.findByClass(type);
    @Nullable Object[] parts = standardType == null ? null : standardType.toParts(value);
    if (standardType != null && parts != null) {
      return new StandardParts(standardType.tag, parts);
    }
    ClassLayout layout = types.getLayout(type);
    try {
      parts = layout.toParts(value);
    } catch (ReflectiveOperationException e) {
      throw new ValueException("an accessor of " + type.getName() + " threw " + e.getCause(), e);
    }
    // The stream has applied any writeReplace, and so must also apply the matching readResolve.
    if (parts != null && !ClassLayout.hasSerialisationHook(type)) {
      return new NamedParts(type, layout.getDescriptor(withChecksums), parts);
    }
    if (serialisable) {
      return value;
    }
    Object copy = CollectionViews.copyView(value);
    return copy != null ? copy : encodeWithCodec(value, types);
  }

  private static Object encodeWithCodec(Object value, ValueTypes types) {
    Codec codec = types.findCodec(value.getClass());
    try {
      return codec == null
          ? value
          : new CodecBytes(
              value.getClass(), requireNonNull(codec.encode(value), "encode returned null"));
    } catch (Exception e) {
      throw new ValueException("the codec of " + value.getClass().getName() + " threw " + e, e);
    }
  }

  /** Such an object exists only after its parts, so none of them can refer to it. */
  static boolean isBuiltFromParts(Object surrogate) {
    return surrogate instanceof StandardParts || surrogate instanceof NamedParts;
  }

  /** Returns the object that {@code value} replaces, or {@code value} if it is no surrogate. */
  static Object resolveSurrogate(Object value, ValueTypes types) {
    if (value instanceof StandardParts standard) {
      return StandardType.getByTag(standard.tag()).fromParts(standard.parts());
    }
    if (value instanceof NamedParts named) {
      try {
        ClassLayout layout = types.resolveLayout(named.descriptor());
        if (layout.type != named.type()) {
          throw new ValueException("a descriptor is not that of " + named.type().getName(), null);
        }
        return layout.fromParts(named.parts());
      } catch (ReflectiveOperationException e) {
        throw new ValueException(e.toString(), e);
      }
    }
    return value instanceof CodecBytes encoded ? decodeWithCodec(encoded, types) : value;
  }

  private static Object decodeWithCodec(CodecBytes encoded, ValueTypes types) {
    String className = encoded.type().getName();
    Codec codec = types.findCodec(encoded.type());
    if (codec == null) {
      throw new ValueException("this session has no codec that supports " + className, null);
    }
    try {
      return codec.decode(encoded.bytes(), encoded.type());
    } catch (Exception e) {
      throw new ValueException("the codec of " + className + " threw " + e, e);
    }
  }
}
