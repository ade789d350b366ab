package dev.pumphouse.coordinator.core.model;

import dev.pumphouse.proto.StorePosition;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Which commits the store contains. A term is one run of a coordinator, and the store has a prefix
 * of each term's commits. A peer that has seen any other commit has outlived a restore, by whatever
 * tool the store was restored.
 */
public final class CommitHistory {
  /** A peer that was disconnected for this many terms is treated as after a restore. */
  private static final int MAX_TERMS = 1024;

  private final Map<Long, StorePosition> lastPositionsByTerm = new LinkedHashMap<>();
  private StorePosition lastPosition = StorePosition.getDefaultInstance();
  private boolean termStarted;

  /** Records a stored position. Positions must come in the order of their commits. */
  public void addPosition(StorePosition position) {
    lastPosition = position;
    lastPositionsByTerm.put(position.getTerm(), position);
    if (lastPositionsByTerm.size() > MAX_TERMS) {
      lastPositionsByTerm.remove(lastPositionsByTerm.keySet().iterator().next());
    }
  }

  /**
   * Returns the position of a new commit. The time of a term's first commit identifies the term.
   */
  public StorePosition allocatePosition(long wallMillis) {
    long term = termStarted ? lastPosition.getTerm() : wallMillis;
    while (!termStarted && lastPositionsByTerm.containsKey(term)) {
      term++;
    }
    addPosition(
        StorePosition.newBuilder()
            .setTerm(term)
            .setNumber(termStarted ? lastPosition.getNumber() + 1 : 1)
            .build());
    termStarted = true;
    return lastPosition;
  }

  public StorePosition getLastPosition() {
    return lastPosition;
  }

  public boolean containsPosition(StorePosition position) {
    return position.getNumber()
        <= lastPositionsByTerm
            .getOrDefault(position.getTerm(), StorePosition.getDefaultInstance())
            .getNumber();
  }

  /** Returns the last position of each term, oldest first. */
  public List<StorePosition> listLastPositions() {
    return List.copyOf(lastPositionsByTerm.values());
  }
}
