package dev.pumphouse.client.core;

import dev.pumphouse.proto.ClientMessage;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The stored messages that later tasks depend on: definitions, blackboard entries and the worker
 * limit. The client sends them again to a coordinator that was restored from a backup.
 */
final class StoredSessionState {
  /** Of a larger blackboard, only the entries that were published last are kept. */
  static final long MAX_BLACKBOARD_BYTES = 16 << 20;

  private static final int ENTRY_OVERHEAD_BYTES = 200;

  private record Entry(ClientMessage message, long sequence) {
    long countBytes() {
      return (long) message.getSerializedSize() + ENTRY_OVERHEAD_BYTES;
    }
  }

  private final List<ClientMessage> definitions = new ArrayList<>();
  private final Map<String, Entry> entriesByKey = new LinkedHashMap<>();
  private long blackboardBytes;
  private long lastEvictedSequence;
  private @Nullable ClientMessage maxWorkers;

  void addMessage(ClientMessage message, long sequence) {
    if (message.hasDefine()) {
      if (message.getDefine().getClearTable()) {
        definitions.clear();
      }
      definitions.add(message);
    } else if (message.hasPublish()) {
      addEntry(new Entry(message, sequence));
    } else if (message.hasMaxWorkers()) {
      maxWorkers = message;
    }
  }

  private void addEntry(Entry entry) {
    String key = entry.message().getPublish().getKey();
    Entry replaced = entriesByKey.remove(key);
    entriesByKey.put(key, entry);
    blackboardBytes += entry.countBytes() - (replaced == null ? 0 : replaced.countBytes());
    for (Iterator<Entry> oldestFirst = entriesByKey.values().iterator();
        blackboardBytes > MAX_BLACKBOARD_BYTES; ) {
      Entry evicted = oldestFirst.next();
      oldestFirst.remove();
      blackboardBytes -= evicted.countBytes();
      lastEvictedSequence = evicted.sequence();
    }
  }

  /**
   * Whether {@link #listMessages} has all that a store lacks whose last message is {@code
   * sequence}.
   */
  boolean isCompleteAfter(long sequence) {
    return sequence >= lastEvictedSequence;
  }

  /** Returns messages that can be applied any number of times. */
  List<ClientMessage> listMessages() {
    List<ClientMessage> messages = new ArrayList<>(definitions);
    if (!messages.isEmpty()) {
      ClientMessage.Builder first = messages.get(0).toBuilder();
      first.getDefineBuilder().setClearTable(true);
      messages.set(0, first.build());
    }
    entriesByKey.values().forEach(entry -> messages.add(entry.message()));
    if (maxWorkers != null) {
      messages.add(maxWorkers);
    }
    return messages;
  }
}
