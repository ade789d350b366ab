package dev.pumphouse.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Encodes and decodes lists of values, in the first of three forms that fits the whole list:
 * compact values, a {@linkplain StructureWriter structure}, or an {@linkplain ObjectStreams object
 * stream}. Objects that the list holds twice stay shared.
 */
public final class ValueCodec {
  /** 64 MiB, plus the overhead of the encoding. */
  public static final int MAX_BYTES = (64 << 20) + 4096;

  /** The maximum parameter count of a method, and therefore of a lambda's captured values. */
  private static final int MAX_COMPACT_VALUES = 255;

  static final byte NULL = 0;
  static final byte FALSE = 1;
  static final byte TRUE = 2;
  static final byte INT = 3;
  static final byte LONG = 4;
  static final byte DOUBLE = 5;
  static final byte STRING = 6;
  static final byte BYTES = 7;
  static final byte PATH = 8;
  static final byte OBJECT_STREAM = 9;
  static final byte STRUCTURE = 10;

  // Only inside a structure, as are the tags of StandardType.
  static final byte REFERENCE = 11;
  static final byte NAMED_PARTS = 12;

  private ValueCodec() {}

  /** Encodes one value. {@code description} names the value in an error, as in "the result". */
  public static byte[] encode(String description, @Nullable Object value, ValueTypes types) {
    return encodeAll(description, new @Nullable Object[] {value}, types);
  }

  /** For a value that needs no codec. */
  public static byte[] encode(String description, @Nullable Object value) {
    return encodeAll(description, new @Nullable Object[] {value});
  }

  /**
   * Encodes a batch's input. It runs with the build that encoded it, and a named batch compares its
   * bytes across builds and JVMs, so it has no class checksums, and its sets have a fixed order.
   */
  public static byte[] encodeInput(@Nullable Object input, ValueTypes types) {
    return encodeAll("the input", new @Nullable Object[] {input}, types, /* isInput= */ true);
  }

  /** Returns the argument that release 0.1.0 stored for {@code input}: empty for a rejected one. */
  public static byte[] encodeLegacyInput(@Nullable Object input) {
    try {
      return encodeInput(input, ValueTypes.ofLegacyClient(ClassLoader.getSystemClassLoader()));
    } catch (ValueException e) {
      return new byte[0];
    }
  }

  public static byte[] encodeAll(String description, @Nullable Object[] values, ValueTypes types) {
    return encodeAll(description, values, types, /* isInput= */ false);
  }

  /** For values that need no codec. */
  public static byte[] encodeAll(String description, @Nullable Object[] values) {
    return encodeAll(description, values, ValueTypes.of(ClassLoader.getSystemClassLoader()));
  }

  private static byte[] encodeAll(
      String description, @Nullable Object[] values, ValueTypes types, boolean isInput) {
    byte[] bytes = encodeCompactValues(description, values);
    if (bytes == null && !types.legacy) {
      bytes = StructureWriter.encode(description, values, types, /* deterministic= */ isInput);
    }
    return bytes != null
        ? bytes
        : ObjectStreams.writeValues(description, values, types, /* withChecksums= */ !isInput);
  }

  /** Returns null if a value has no compact form, or occurs twice. */
  private static byte @Nullable [] encodeCompactValues(
      String description, @Nullable Object[] values) {
    byte[] @Nullable [] bodies = null;
    long size = 0;
    for (int i = 0; i < values.length; i++) {
      Object value = values[i];
      if (value == null || value instanceof Boolean) {
        size += 1;
      } else if (value instanceof Integer) {
        size += 1 + Integer.BYTES;
      } else if (value instanceof Long || value instanceof Double) {
        size += 1 + Long.BYTES;
      } else {
        byte[] body = toCompactBody(value);
        if (body == null || isRepeated(values, i)) {
          return null;
        }
        if (bodies == null) {
          bodies = new byte[values.length][];
        }
        bodies[i] = body;
        size += 1L + Integer.BYTES + body.length;
      }
    }
    checkSize(description, size);
    ByteBuffer out = ByteBuffer.allocate((int) size);
    for (int i = 0; i < values.length; i++) {
      Object value = values[i];
      if (value == null) {
        out.put(NULL);
      } else if (value instanceof Boolean flag) {
        out.put(flag ? TRUE : FALSE);
      } else if (value instanceof Integer number) {
        out.put(INT).putInt(number);
      } else if (value instanceof Long number) {
        out.put(LONG).putLong(number);
      } else if (value instanceof Double number) {
        out.put(DOUBLE).putDouble(number);
      } else if (bodies != null) {
        out.put(getCompactTag(value)).putInt(bodies[i].length).put(bodies[i]);
      }
    }
    return out.array();
  }

  public static @Nullable Object decode(String description, ByteBuffer bytes, ValueTypes types) {
    if (!hasObjects(bytes)) {
      return readValue(description, bytes);
    }
    @Nullable Object[] values = decodeAll(description, bytes, types);
    if (values.length == 0) {
      throw new ValueException(description + " cannot be decoded: its list has no value", null);
    }
    return values[0];
  }

  /** For a value that needs no codec. */
  public static @Nullable Object decode(String description, ByteBuffer bytes, ClassLoader loader) {
    return decode(description, bytes, ValueTypes.of(loader));
  }

  public static @Nullable Object[] decodeAll(
      String description, ByteBuffer bytes, ValueTypes types) {
    if (hasObjects(bytes)) {
      if (bytes.get() == STRUCTURE) {
        return StructureReader.decode(description, bytes, types);
      }
      byte[] stream = new byte[bytes.remaining()];
      bytes.get(stream);
      return ObjectStreams.readValues(description, stream, types);
    }
    ArrayList<@Nullable Object> values = new ArrayList<>(4);
    while (bytes.hasRemaining()) {
      values.add(readValue(description, bytes));
    }
    return values.toArray();
  }

  /** For values that need no codec. */
  public static @Nullable Object[] decodeAll(
      String description, ByteBuffer bytes, ClassLoader loader) {
    return decodeAll(description, bytes, ValueTypes.of(loader));
  }

  /** Only such a list can fail to decode, or run the application's code while it does. */
  public static boolean hasObjects(byte firstByte) {
    return firstByte == OBJECT_STREAM || firstByte == STRUCTURE;
  }

  private static boolean hasObjects(ByteBuffer bytes) {
    return bytes.hasRemaining() && hasObjects(bytes.get(bytes.position()));
  }

  private static void checkSize(String description, long bytes) {
    if (bytes > MAX_BYTES) {
      throw new ValueException.TooLarge(description, bytes);
    }
  }

  static byte getCompactTag(Object value) {
    return value instanceof String ? STRING : value instanceof byte[] ? BYTES : PATH;
  }

  static byte @Nullable [] toCompactBody(Object value) {
    if (value instanceof byte[] bytes) {
      return bytes;
    }
    if (value instanceof String text) {
      return isUtf8Encodable(text) ? text.getBytes(UTF_8) : null;
    }
    return PathEncoding.isDefaultPath(value) && PathEncoding.hasExactText((Path) value)
        ? toCompactBody(PathEncoding.toText((Path) value))
        : null;
  }

  /** The compact form would decode one object that a list holds twice as two objects. */
  private static boolean isRepeated(@Nullable Object[] values, int index) {
    if (index >= MAX_COMPACT_VALUES) {
      return true; // The search is quadratic, and the other forms are always correct.
    }
    for (int i = 0; i < index; i++) {
      if (values[i] == values[index]) {
        return true;
      }
    }
    return false;
  }

  /** Whether {@code text} has no unpaired surrogate, which UTF-8 would encode as "?". */
  public static boolean isUtf8Encodable(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        if (!Character.isSupplementaryCodePoint(text.codePointAt(i))) {
          return false;
        }
        i++;
      }
    }
    return true;
  }

  private static @Nullable Object readValue(String description, ByteBuffer in) {
    try {
      return readCompactValue(in.get(), in);
    } catch (RuntimeException e) {
      throw new ValueException(description + " cannot be decoded: " + e, e);
    }
  }

  static @Nullable Object readCompactValue(byte tag, ByteBuffer in) {
    return switch (tag) {
      case NULL -> null;
      case FALSE -> false;
      case TRUE -> true;
      case INT -> in.getInt();
      case LONG -> in.getLong();
      case DOUBLE -> in.getDouble();
      case STRING -> new String(readBody(in), UTF_8);
      case BYTES -> readBody(in);
      case PATH -> PathEncoding.fromText(new String(readBody(in), UTF_8));
      default -> throw new IllegalArgumentException("unknown tag " + tag);
    };
  }

  private static byte[] readBody(ByteBuffer in) {
    int length = in.getInt();
    if (length > in.remaining()) {
      throw new IllegalArgumentException(
          "length " + length + " exceeds the " + in.remaining() + " remaining bytes");
    }
    byte[] body = new byte[length];
    in.get(body);
    return body;
  }
}
