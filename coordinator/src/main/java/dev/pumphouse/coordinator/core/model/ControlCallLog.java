package dev.pumphouse.coordinator.core.model;

import dev.pumphouse.proto.ControlCallRecord;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The latest control calls that changed the state, by id. They take about a mebibyte at most. */
public final class ControlCallLog {
  private static final long CAPACITY_BYTES = 1 << 20;
  private static final long ENTRY_OVERHEAD_BYTES = 200;

  private final Map<String, ControlCallRecord> records = new LinkedHashMap<>();
  private long byteCount;

  public @Nullable ControlCallRecord findRecord(String id) {
    return records.get(id);
  }

  /** Whether a call that was applied at {@code wallMillis} or later may have been evicted. */
  public boolean mayHaveEvictedSince(long wallMillis) {
    return byteCount >= CAPACITY_BYTES && wallMillis <= getOldest().getAt();
  }

  public long getByteCount() {
    return byteCount;
  }

  public List<ControlCallRecord> listRecords() {
    return List.copyOf(records.values());
  }

  /** A log that has evicted a record stays at its capacity or above, which marks it as such. */
  public void addRecord(ControlCallRecord call) {
    records.put(call.getId(), call);
    byteCount += estimateBytes(call);
    while (byteCount - estimateBytes(getOldest()) >= CAPACITY_BYTES) {
      byteCount -= estimateBytes(getOldest());
      records.remove(getOldest().getId());
    }
  }

  private ControlCallRecord getOldest() {
    return records.values().iterator().next();
  }

  private static long estimateBytes(ControlCallRecord call) {
    return ENTRY_OVERHEAD_BYTES + call.getSerializedSize();
  }
}
