package dev.pumphouse.client.core.batch;

import com.google.common.collect.Maps;
import com.google.protobuf.ByteString;
import dev.pumphouse.client.BatchChangedException;
import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.util.Truncation;
import dev.pumphouse.proto.BatchCheckpointEntry;
import dev.pumphouse.proto.BatchCheckpointPage;
import dev.pumphouse.proto.BatchParameter;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.worker.ValueCodec;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One page at a time of a named batch's checkpoint, against which the inputs are compared. */
public final class BatchCheckpoint {
  private static final int MAX_INPUT_CHARS = 200;

  private final String batchName;
  private final long size;
  private BatchCheckpointPage page;
  private long pageStart;
  private Map<Long, BatchCheckpointEntry> entriesByIndex;

  public BatchCheckpoint(String batchName, BatchCheckpointPage firstPage) {
    this.batchName = batchName;
    this.size = firstPage.getSize();
    setPage(0, firstPage);
  }

  /** Throws if earlier runs identified their inputs by key. */
  public void checkNotKeyed() {
    if (page.getKeysCount() > 0) {
      throw new BatchChangedException(
          "batch \"" + batchName + "\" cannot resume by position: its earlier runs had a key(...)");
    }
  }

  /** Whether the page that starts at {@code index} must be set before that input is checked. */
  public boolean needsPage(long index) {
    return index < size && index - pageStart >= page.getFingerprintsCount();
  }

  public void setPage(long startIndex, BatchCheckpointPage newPage) {
    pageStart = startIndex;
    page = newPage;
    entriesByIndex = Maps.uniqueIndex(page.getEntriesList(), BatchCheckpointEntry::getIndex);
  }

  /** Returns the digests to store. Throws if an earlier run had other parameters. */
  public List<BatchParameter> checkParameters(Map<String, String> parameters, long sessionId) {
    List<BatchParameter> digests = BatchParameters.digestValues(parameters, sessionId);
    BatchParameters.checkUnchanged(batchName, page.getParametersList(), digests);
    return digests;
  }

  /** Returns null for a new input, and throws for a changed one. Indexes must come in order. */
  public @Nullable CheckpointEntry checkInput(
      long index, EncodedTask encoded, @Nullable Object input) {
    if (index >= size) {
      return null;
    }
    int offset = (int) (index - pageStart);
    if (!isSameInput(page.getFingerprints(offset), encoded, input)) {
      throw createChangedError(
          "input %s (%s) differs from the earlier run's"
              .formatted(index + 1, Truncation.abbreviate(String.valueOf(input), MAX_INPUT_CHARS)));
    }
    return CheckpointEntry.of(page.getStates().byteAt(offset), entriesByIndex.get(index));
  }

  /** Release 0.1.0 stored an object stream for each input that is now encoded as a structure. */
  private static boolean isSameInput(int fingerprint, EncodedTask encoded, @Nullable Object input) {
    return fingerprint == Protocol.computeFingerprint(encoded.argument())
        || (encoded.kind() == Kind.KIND_JAVA
            && fingerprint
                == Protocol.computeFingerprint(
                    ByteString.copyFrom(ValueCodec.encodeLegacyInput(input))));
  }

  /** Throws if an earlier run had more than {@code inputCount} inputs. */
  public void checkInputCount(long inputCount) {
    if (inputCount < size) {
      throw createChangedError("there were at least " + size + ", and now there are " + inputCount);
    }
  }

  private BatchChangedException createChangedError(String difference) {
    return new BatchChangedException(
        "the inputs of batch \"" + batchName + "\" have changed: " + difference);
  }
}
