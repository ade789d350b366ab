package dev.pumphouse.common.protocol;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The sender's copy of a receiver's definition table. When the table is full the sender clears it,
 * which bounds both ends without a message to evict single entries.
 */
public final class DefinitionTable<K, V> {
  private static final int MAX_ENTRIES = 512;
  private static final long MAX_BYTES = 128L << 20;

  private final Map<K, V> entries = new HashMap<>();
  private long byteCount;
  private long maxBytes = MAX_BYTES;

  /** Applies the receiver's limit, if it is lower than the default and not zero. */
  public void limitBytes(long limitBytes) {
    maxBytes = limitBytes > 0 ? Math.min(MAX_BYTES, limitBytes) : MAX_BYTES;
  }

  public @Nullable V get(K key) {
    return entries.get(key);
  }

  /** Returns whether the receiver must clear its table before it adds this entry. */
  public boolean add(K key, V value, int entryBytes) {
    boolean full = entries.size() >= MAX_ENTRIES || byteCount + entryBytes > maxBytes;
    if (full) {
      entries.clear();
      byteCount = 0;
    }
    entries.put(key, value);
    byteCount += entryBytes;
    return full;
  }
}
