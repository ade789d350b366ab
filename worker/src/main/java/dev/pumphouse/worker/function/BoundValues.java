package dev.pumphouse.worker.function;

import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueTypes;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The values that a batch's function holds. Each task sees them as they were encoded, as it would
 * on a fresh worker. They are decoded again unless they are provably unchanged.
 */
final class BoundValues {
  private final byte[] encoded;
  private final ValueTypes types;
  private int decodeCount;
  private @Nullable Object[] values = {};
  private @Nullable MutationDetector detector;

  BoundValues(byte[] encoded, ValueTypes types) {
    this.encoded = encoded;
    this.types = types;
  }

  @Nullable Object[] getValuesForTask() {
    if (detector == null || !detector.isUnchanged()) {
      detector = null;
      values = ValueCodec.decodeAll("the batch's function", ByteBuffer.wrap(encoded), types);
      // A worker that runs one task needs no detector. Once the values have changed, they are
      // likely to change again, so later detectors are created at doubling intervals.
      decodeCount++;
      if (decodeCount > 1 && Integer.bitCount(decodeCount) == 1) {
        detector = MutationDetector.create(values);
      }
    }
    return values;
  }
}
