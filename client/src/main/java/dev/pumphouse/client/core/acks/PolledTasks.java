package dev.pumphouse.client.core.acks;

import dev.pumphouse.client.core.tasks.TaskRecord;
import java.util.AbstractList;
import java.util.Iterator;
import java.util.List;
import java.util.RandomAccess;
import java.util.Spliterator;
import java.util.Spliterators;

/**
 * The result of {@code pollCompleted} in a named session. Records how far the application has
 * traversed the list, so that a loop which stops early loses no outcome.
 */
final class PolledTasks<H> extends AbstractList<H> implements RandomAccess {
  private enum Traversal {
    /** None yet, or the list was copied: all of it counts as delivered. */
    UNTRACKED,
    INDEXED,
    ITERATING,
    ITERATED_TO_END
  }

  private final List<TaskRecord> records;
  private final List<H> handles;
  private volatile Traversal traversal = Traversal.UNTRACKED;
  private volatile int cursor;

  PolledTasks(List<TaskRecord> records, List<H> handles) {
    this.records = records;
    this.handles = handles;
  }

  /** The tasks that the application has received. */
  List<TaskRecord> listDelivered() {
    return traversal == Traversal.UNTRACKED ? records : records.subList(0, cursor);
  }

  /** Like {@link #listDelivered}, without the task at which a traversal has stopped early. */
  List<TaskRecord> listFinished() {
    boolean stoppedEarly =
        traversal == Traversal.ITERATING || (traversal == Traversal.INDEXED && cursor < size());
    return stoppedEarly ? records.subList(0, cursor - 1) : listDelivered();
  }

  boolean isIteratedToEnd() {
    return traversal == Traversal.ITERATED_TO_END;
  }

  @Override
  public int size() {
    return handles.size();
  }

  @Override
  public H get(int index) {
    H handle = handles.get(index);
    cursor = traversal == Traversal.INDEXED ? Math.max(cursor, index + 1) : index + 1;
    traversal = Traversal.INDEXED;
    return handle;
  }

  @Override
  public Iterator<H> iterator() {
    var delegate = handles.listIterator();
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        if (!delegate.hasNext()) {
          traversal = Traversal.ITERATED_TO_END;
        }
        return delegate.hasNext();
      }

      @Override
      public H next() {
        H handle = delegate.next();
        cursor = delegate.nextIndex();
        traversal = Traversal.ITERATING;
        return handle;
      }
    };
  }

  /** The inherited spliterator calls {@link #get}, which cannot tell that a stream has ended. */
  @Override
  public Spliterator<H> spliterator() {
    return new SequentialSpliterator<>(
        Spliterators.spliterator(iterator(), size(), Spliterator.ORDERED));
  }

  // The inherited forms of these methods iterate, which would count as a loop that ran to its end.

  @Override
  public Object[] toArray() {
    traversal = Traversal.UNTRACKED;
    return handles.toArray();
  }

  @Override
  public <T> T[] toArray(T[] array) {
    traversal = Traversal.UNTRACKED;
    return handles.toArray(array);
  }

  @Override
  public boolean contains(Object handle) {
    return handles.contains(handle);
  }

  @Override
  public String toString() {
    return handles.toString();
  }
}
