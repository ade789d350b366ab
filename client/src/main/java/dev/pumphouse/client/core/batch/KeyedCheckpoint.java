package dev.pumphouse.client.core.batch;

import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import dev.pumphouse.client.BatchChangedException;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.util.Truncation;
import dev.pumphouse.proto.BatchCheckpointEntry;
import dev.pumphouse.proto.BatchCheckpointPage;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The whole checkpoint of a batch that resumes by key. It gives each input of one run the
 * checkpoint index that its key had in an earlier run, or else the next unused index. It takes
 * under 40 bytes for each key.
 */
public final class KeyedCheckpoint {
  private static final int MAX_KEY_CHARS = 200;

  /** An input's key, as the coordinator knows it. */
  public record InputKey(long digest, int checkpointIndex) {}

  private final String batchName;
  private final Map<Long, BatchCheckpointEntry> entriesByIndex = new HashMap<>();
  private ByteString earlierStates = ByteString.EMPTY;

  /** The checkpoint indexes whose keys this run has had. */
  private final BitSet claimedIndexes = new BitSet();

  private long[] digestsByIndex = new long[8];
  private int keyCount;

  /**
   * A hash table with linear probing, at most half full. Each slot has a checkpoint index plus one,
   * or zero.
   */
  private int[] slots = new int[16];

  public KeyedCheckpoint(String batchName) {
    this.batchName = batchName;
  }

  /** Pages must be added in order, before any key is claimed. */
  public void addPage(BatchCheckpointPage page) {
    if (page.getKeysCount() != page.getFingerprintsCount()) {
      throw new BatchChangedException(
          "batch \"" + batchName + "\" cannot resume by key: its earlier runs had no key(...)");
    }
    page.getKeysList().forEach(this::addDigest);
    earlierStates = earlierStates.concat(page.getStates());
    page.getEntriesList().forEach(entry -> entriesByIndex.put(entry.getIndex(), entry));
  }

  /** Throws {@link IllegalArgumentException} if an earlier input of this run had {@code key}. */
  public InputKey claimKey(String key) {
    long digest = Hashing.sha256().hashUnencodedChars(key).asLong();
    int slotValue = slots[findSlot(digest)];
    int index = slotValue == 0 ? addDigest(digest) : slotValue - 1;
    if (claimedIndexes.get(index)) {
      throw new IllegalArgumentException(
          "two inputs of batch \""
              + batchName
              + "\" have the key \""
              + Truncation.abbreviate(key, MAX_KEY_CHARS)
              + "\"");
    }
    claimedIndexes.set(index);
    return new InputKey(digest, index);
  }

  /** Returns null if the input is new, or its outcome was dropped undelivered. */
  public @Nullable CheckpointEntry findEntry(InputKey key) {
    int index = key.checkpointIndex();
    if (index >= earlierStates.size()
        || (earlierStates.byteAt(index) & Protocol.UNDELIVERED_STATE_FLAG) != 0) {
      return null;
    }
    return CheckpointEntry.of(earlierStates.byteAt(index), entriesByIndex.get((long) index));
  }

  /** Returns the numbers of the unacknowledged tasks whose keys this run has not had. */
  public List<Long> listUnclaimedTasks() {
    return entriesByIndex.values().stream()
        .filter(entry -> !entry.hasFailure() && !claimedIndexes.get((int) entry.getIndex()))
        .map(BatchCheckpointEntry::getTask)
        .toList();
  }

  /** Returns the new checkpoint index. */
  private int addDigest(long digest) {
    if (keyCount == digestsByIndex.length) {
      digestsByIndex = Arrays.copyOf(digestsByIndex, 2 * keyCount);
      slots = new int[4 * keyCount];
      for (int index = 0; index < keyCount; index++) {
        slots[findSlot(digestsByIndex[index])] = index + 1;
      }
    }
    slots[findSlot(digest)] = keyCount + 1;
    digestsByIndex[keyCount] = digest;
    return keyCount++;
  }

  /** Returns the slot that has {@code digest}, or else the empty slot for it. */
  private int findSlot(long digest) {
    int mask = slots.length - 1;
    int slot = (int) digest & mask;
    while (slots[slot] != 0 && digestsByIndex[slots[slot] - 1] != digest) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }
}
