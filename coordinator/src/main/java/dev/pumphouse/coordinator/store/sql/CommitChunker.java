package dev.pumphouse.coordinator.store.sql;

import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnsafeByteOperations;
import dev.pumphouse.proto.Commit;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Splits a large commit into chunks of one row each, and reassembles them. A database copies each
 * row twice, and {@code malloc} maps every block over 32 MiB from the kernel, at several times the
 * cost.
 */
final class CommitChunker {
  /** A chunk of this size is always followed by another of the same commit, which may be empty. */
  static final int MAX_CHUNK_BYTES = 8 << 20;

  private final Consumer<Commit> commitConsumer;
  private ByteString partialCommit = ByteString.EMPTY;

  CommitChunker(Consumer<Commit> commitConsumer) {
    this.commitConsumer = commitConsumer;
  }

  /** Returns a view that copies each chunk when it is read. */
  static List<byte[]> splitCommit(byte[] commit) {
    return commit.length < MAX_CHUNK_BYTES
        ? List.of(commit)
        : Lists.transform(
            IntStream.rangeClosed(0, commit.length / MAX_CHUNK_BYTES)
                .mapToObj(index -> index * MAX_CHUNK_BYTES)
                .toList(),
            offset ->
                Arrays.copyOfRange(
                    commit, offset, offset + Math.min(MAX_CHUNK_BYTES, commit.length - offset)));
  }

  /** Passes the commit to the consumer if {@code chunk} is its last. */
  void appendChunk(byte[] chunk) throws InvalidProtocolBufferException {
    partialCommit = partialCommit.concat(UnsafeByteOperations.unsafeWrap(chunk));
    if (chunk.length != MAX_CHUNK_BYTES) {
      commitConsumer.accept(Commit.parseFrom(partialCommit));
      partialCommit = ByteString.EMPTY;
    }
  }

  boolean hasPartialCommit() {
    return !partialCommit.isEmpty();
  }
}
