package dev.pumphouse.coordinator.core.state;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import com.google.protobuf.ByteString;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.coordinator.core.model.Failures;
import dev.pumphouse.coordinator.core.state.MemoryUsage.Category;
import dev.pumphouse.proto.BatchCheckpointEntry;
import dev.pumphouse.proto.BatchCheckpointPage;
import dev.pumphouse.proto.BatchSpec;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskOutcome;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A batch's counts and, if the batch is named, its checkpoint: five bytes for each input, and eight
 * for its key.
 */
public final class Batch {
  /** The size of an input's fingerprint and state. */
  private static final int INPUT_BYTES = 5;

  static final int PAGE_INPUTS = 65_536;
  private static final int MAX_INPUTS = 1_000_000_000;
  private static final int MAX_FAILURES = 10_000;
  private static final int MAX_MESSAGE_CHARS = 500;
  private static final long OVERHEAD_BYTES = 500;
  private static final long FAILURE_OVERHEAD_BYTES = 250;

  /** Up to {@link #PAGE_INPUTS} inputs. A page that a snapshot shares is copied before a write. */
  private static final class Page {
    final byte[] states;
    final int[] fingerprints;

    /** Empty unless the batch is keyed. */
    final long[] keys;

    @NotStored boolean shared;

    Page(byte[] states, int[] fingerprints, long[] keys) {
      this.keys = keys;
      this.states = states;
      this.fingerprints = fingerprints;
    }
  }

  private static final Page EMPTY_PAGE = new Page(new byte[0], new int[0], new long[0]);

  public BatchSpec spec;
  public final TaskStateCounts counts = new TaskStateCounts();

  /** The number of tasks that are live or unread. */
  public long openTaskCount;

  /** Derived from the first task, so a snapshot omits this field. */
  public String taskName = "";

  private final MemoryUsage memory;
  private final List<Page> pages = new ArrayList<>();
  private int inputCount;

  /** Whether inputs are identified by key, and not by position. The first input decides. */
  private boolean keyed;

  private final TreeMap<Long, BatchCheckpointEntry> entries = new TreeMap<>();
  private int failureCount;
  private long failureBytes;
  private long countedBytes;

  /** Whether the session has removed the batch, to which tasks and definitions may still refer. */
  private boolean removed;

  Batch(BatchSpec spec, MemoryUsage memory) {
    this.spec = spec;
    this.memory = memory;
  }

  void deriveTaskName(Task task) {
    if (taskName.isEmpty()) {
      String name = task.attributes.getName();
      taskName = name.isEmpty() ? task.definition.spec.getName() : name;
    }
  }

  public static long getInputBytes(boolean keyed) {
    return (long) INPUT_BYTES + (keyed ? Long.BYTES : 0);
  }

  boolean isKeyed() {
    return keyed;
  }

  public boolean isNamed() {
    return !spec.getName().isEmpty();
  }

  private boolean hasCheckpoint() {
    return isNamed() && !removed;
  }

  /** Returns the number of inputs in the checkpoint, which is also the next new index. */
  public int getInputCount() {
    return inputCount;
  }

  /** A named batch takes inputs in order, and an input again only after its outcome was read. */
  public boolean acceptsInputs(long firstIndex, int count) {
    return !hasCheckpoint()
        || (firstIndex >= 0
            && firstIndex <= inputCount
            && firstIndex + count <= MAX_INPUTS
            && LongStream.range(firstIndex, Math.min(inputCount, firstIndex + count))
                .noneMatch(index -> getState((int) index) == State.STATE_QUEUED_VALUE));
  }

  void recordSubmitted(Task task) {
    counts.add(State.STATE_QUEUED, 1);
    if (!hasCheckpoint()) {
      return;
    }
    int index = (int) task.batchIndex;
    if (index < inputCount) {
      counts.add(
          requireNonNull(State.forNumber(getState(index) & ~Protocol.UNDELIVERED_STATE_FLAG)), -1);
    }
    keyed = inputCount == 0 ? task.attributes.hasBatchKey() : keyed;
    setInput(
        index,
        (byte) State.STATE_QUEUED_VALUE,
        Protocol.computeFingerprint(task.argument),
        task.attributes.getBatchKey());
    putEntry(BatchCheckpointEntry.newBuilder().setIndex(index).setTask(task.number).build());
  }

  void recordEnded(State state) {
    counts.add(State.STATE_QUEUED, -1);
    counts.add(state, 1);
  }

  void recordAcknowledged(long index, TaskOutcome outcome) {
    if (!hasCheckpoint()) {
      return;
    }
    getWritablePage((int) index).states[(int) index % PAGE_INPUTS] = (byte) outcome.getStateValue();
    BatchCheckpointEntry entry = requireNonNull(entries.remove(index));
    if (outcome.hasFailure()
        && outcome.getState() != State.STATE_CANCELLED
        && failureCount < MAX_FAILURES) {
      Failure failure = Failures.abbreviate(outcome.getFailure(), MAX_MESSAGE_CHARS);
      putEntry(entry.toBuilder().setFailure(failure).build());
    }
  }

  /** Follows {@link #recordAcknowledged}. */
  void markUndelivered(long index) {
    if (hasCheckpoint()) {
      getWritablePage((int) index).states[(int) index % PAGE_INPUTS] |=
          Protocol.UNDELIVERED_STATE_FLAG;
    }
  }

  private void putEntry(BatchCheckpointEntry entry) {
    BatchCheckpointEntry previous = entries.put(entry.getIndex(), entry);
    failureCount +=
        (entry.hasFailure() ? 1 : 0) - (previous != null && previous.hasFailure() ? 1 : 0);
    failureBytes += estimateFailureBytes(entry) - estimateFailureBytes(previous);
    recountBytes();
  }

  /** An entry without a failure is counted with its task. */
  private static long estimateFailureBytes(@Nullable BatchCheckpointEntry entry) {
    return entry != null && entry.hasFailure()
        ? FAILURE_OVERHEAD_BYTES + entry.getSerializedSize()
        : 0;
  }

  void recountBytes() {
    long bytes =
        removed
            ? 0
            : OVERHEAD_BYTES
                + spec.getSerializedSize()
                + getInputBytes(keyed) * inputCount
                + failureBytes;
    memory.addBytes(Category.RESIDENT, bytes - countedBytes);
    countedBytes = bytes;
  }

  void discardCheckpoint() {
    removed = true;
    pages.clear();
    entries.clear();
    inputCount = 0;
    recountBytes();
  }

  private byte getState(int index) {
    return pages.get(index / PAGE_INPUTS).states[index % PAGE_INPUTS];
  }

  /** {@code index} is at most {@link #getInputCount}. */
  private void setInput(int index, byte state, int fingerprint, long key) {
    Page page = getWritablePage(index);
    page.states[index % PAGE_INPUTS] = state;
    page.fingerprints[index % PAGE_INPUTS] = fingerprint;
    if (keyed) {
      page.keys[index % PAGE_INPUTS] = key;
    }
    inputCount = Math.max(inputCount, index + 1);
  }

  private Page getWritablePage(int index) {
    if (index / PAGE_INPUTS == pages.size()) {
      pages.add(EMPTY_PAGE);
    }
    Page page = pages.get(index / PAGE_INPUTS);
    int offset = index % PAGE_INPUTS;
    if (page.shared || offset == page.states.length) {
      int capacity =
          offset < page.states.length ? page.states.length : Math.min(PAGE_INPUTS, 2 * offset + 16);
      page =
          new Page(
              Arrays.copyOf(page.states, capacity),
              Arrays.copyOf(page.fingerprints, capacity),
              Arrays.copyOf(page.keys, keyed ? capacity : 0));
      pages.set(index / PAGE_INPUTS, page);
    }
    return page;
  }

  /** Returns the inputs from {@code fromIndex} to the end of that input's page. */
  public BatchCheckpointPage getCheckpointPage(long fromIndex) {
    return freezePage(fromIndex).get();
  }

  /** Like {@link #getCheckpointPage}, but any thread may encode the page, at any later time. */
  Supplier<BatchCheckpointPage> freezePage(long fromIndex) {
    int size = inputCount;
    int start = (int) Math.max(0, Math.min(fromIndex, size));
    int offset = start % PAGE_INPUTS;
    int count = Math.min(size - start, PAGE_INPUTS - offset);
    if (count == 0) {
      return BatchCheckpointPage.newBuilder().setSize(size)::build;
    }
    Page page = pages.get(start / PAGE_INPUTS);
    page.shared = true;
    List<BatchCheckpointEntry> pageEntries =
        List.copyOf(entries.subMap((long) start, (long) start + count).values());
    return () ->
        BatchCheckpointPage.newBuilder()
            .setSize(size)
            .setStates(ByteString.copyFrom(page.states, offset, count))
            .addAllFingerprints(Ints.asList(page.fingerprints).subList(offset, offset + count))
            .addAllKeys(
                page.keys.length == 0
                    ? List.of()
                    : Longs.asList(page.keys).subList(offset, offset + count))
            .addAllEntries(pageEntries)
            .build();
  }

  void restoreCheckpointPage(BatchCheckpointPage page) {
    keyed |= page.getKeysCount() > 0;
    for (int i = 0; i < page.getFingerprintsCount(); i++) {
      setInput(
          inputCount,
          page.getStates().byteAt(i),
          page.getFingerprints(i),
          keyed ? page.getKeys(i) : 0);
    }
    page.getEntriesList().forEach(this::putEntry);
    recountBytes();
  }
}
