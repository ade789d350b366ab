package dev.pumphouse.worker.function;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.worker.PositionalNames;
import dev.pumphouse.worker.ValueCodec;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The fields of an encoded function, as docs/protocol.md lists them.
 *
 * @param kind the name of a {@link FunctionEncoder.FunctionKind}
 * @param owner the class that declares the method; empty if the argument is an object or a script
 * @param boundValues for a batch's function, the encoded values that it holds
 * @param capturingClass the class that contains the lambda expression or method reference, if any
 * @param ownerChecksum see {@link PositionalNames}
 * @param defaults see {@link JvmDefaults}; empty leaves the worker's unchanged
 */
@SuppressWarnings("ArrayRecordComponent")
record FunctionHeader(
    String kind,
    String owner,
    String method,
    String descriptor,
    byte @Nullable [] boundValues,
    String capturingClass,
    long ownerChecksum,
    String defaults) {
  private static final int FIELD_COUNT = 8;

  /** For a function that is no method call. */
  static FunctionHeader withoutMethod(String functionKind) {
    return new FunctionHeader(functionKind, "", "", "", null, "", PositionalNames.NO_CHECKSUM, "");
  }

  /** Encodes this function with {@code bound} and {@code jvmDefaults} in place of its own. */
  byte[] encode(byte @Nullable [] bound, JvmDefaults jvmDefaults) {
    String text = jvmDefaults.toText(/* explicitLocale= */ false, /* explicitTimeZone= */ false);
    @Nullable Object[] fields = {
      kind, owner, method, descriptor, bound, capturingClass, ownerChecksum, text
    };
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (Object field : fields) {
      bytes.writeBytes(ValueCodec.encode("the function", field));
    }
    return bytes.toByteArray();
  }

  /** The fields after the descriptor are optional. */
  static FunctionHeader decode(byte[] function, ClassLoader loader) {
    @Nullable Object[] fields =
        Arrays.copyOf(
            ValueCodec.decodeAll("the function", ByteBuffer.wrap(function), loader), FIELD_COUNT);
    return new FunctionHeader(
        (String) requireNonNull(fields[0]),
        (String) requireNonNull(fields[1]),
        (String) requireNonNull(fields[2]),
        (String) requireNonNull(fields[3]),
        (byte[]) fields[4],
        fields[5] instanceof String name ? name : "",
        fields[6] instanceof Long checksum ? checksum : PositionalNames.NO_CHECKSUM,
        fields[7] instanceof String text ? text : "");
  }
}
