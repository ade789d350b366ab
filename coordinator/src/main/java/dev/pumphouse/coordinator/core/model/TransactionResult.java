package dev.pumphouse.coordinator.core.model;

import com.google.protobuf.ByteString;
import dev.pumphouse.proto.Commit;
import java.util.List;
import java.util.Map;

/**
 * The output of one transaction. The first three components are stored atomically, and only then
 * may the effects be executed.
 *
 * @param storedResults blobs to add, by name
 * @param droppedResults blobs to delete
 */
public record TransactionResult(
    Commit commit,
    Map<String, ByteString> storedResults,
    List<String> droppedResults,
    List<Effect> effects) {}
