package dev.pumphouse.coordinator.core.state;

import com.google.protobuf.ByteString;
import dev.pumphouse.common.protocol.MessageCoalescer;
import dev.pumphouse.common.protocol.OutcomeBatchBuilder;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.coordinator.core.model.CommitHistory;
import dev.pumphouse.coordinator.core.model.CoreClock;
import dev.pumphouse.coordinator.core.model.Effect;
import dev.pumphouse.coordinator.core.model.TransactionResult;
import dev.pumphouse.proto.Change;
import dev.pumphouse.proto.Commit;
import dev.pumphouse.proto.ControlCallRecord;
import dev.pumphouse.proto.TaskOutcome;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Applies changes to the {@link ClusterState}, and collects them into the next commit. */
public final class Transaction {
  /** The last change, while more outcomes can be added to that change. */
  private record EndedChangeBuilder(TaskOwner owner, OutcomeBatchBuilder outcomes)
      implements Supplier<Change> {
    @Override
    public Change get() {
      return newChangeBuilder(owner).setEnded(outcomes.build()).build();
    }
  }

  private final ClusterState state;
  private final CoreClock clock;
  private final Commit.Builder commit = Commit.newBuilder();
  private final MessageCoalescer<Change> changes = new MessageCoalescer<>(commit::addChanges);
  private Map<String, ByteString> storedResults = new LinkedHashMap<>();

  public Transaction(ClusterState state, CoreClock clock) {
    this.state = state;
    this.clock = clock;
  }

  public static Change.Builder newChangeBuilder(TaskOwner owner) {
    return Change.newBuilder().setSession(owner.id);
  }

  public static Change.Builder newChangeBuilder(Task task) {
    return newChangeBuilder(task.getOwner()).setTask(task.number);
  }

  /** Applies the change now. The change is stored before any effect of this transaction runs. */
  public void write(Change.Builder builder) {
    Change change = builder.build();
    state.apply(change, clock.getWallMillis());
    changes.append(change);
  }

  /** Like {@link #write}, for a task's outcome. Consecutive outcomes share a change if they can. */
  public void writeEnded(Task task, TaskOutcome outcome) {
    if (changes.getOpenBuilder() instanceof EndedChangeBuilder builder
        && builder.owner().equals(task.getOwner())
        && builder.outcomes().accepts(outcome)) {
      builder.outcomes().add(task.number, outcome);
    } else {
      OutcomeBatchBuilder outcomes = new OutcomeBatchBuilder(outcome).add(task.number, outcome);
      changes.appendBuilder(new EndedChangeBuilder(task.getOwner(), outcomes));
    }
    state.applyEnded(task, outcome, clock.getWallMillis());
  }

  /**
   * Records a control call with this transaction's changes. If there are none, the call has had no
   * effect that a retry could repeat.
   */
  public void writeControlCall(ControlCallRecord call) {
    changes.closeBuilder();
    if (commit.getChangesCount() > 0) {
      state.addControlCall(call);
      commit.addControlCalls(call);
    }
  }

  public void storeResult(Task task, ByteString value) {
    storedResults.put(Protocol.getResultBlobName(task.getOwner().id, task.number), value);
  }

  /**
   * Gives the commit its position, unless it is empty. No change may follow in this transaction.
   */
  public void assignPosition(CommitHistory history) {
    changes.closeBuilder();
    if (commit.getChangesCount() > 0) {
      commit.addPositions(history.allocatePosition(clock.getWallMillis()));
    }
  }

  /** Ends the transaction and starts the next. {@code effects} must wait for the commit. */
  public TransactionResult finish(List<Effect> effects) {
    changes.closeBuilder();
    List<String> droppedResults = List.copyOf(state.retention.droppedResultBlobs);
    state.retention.droppedResultBlobs.clear();
    droppedResults.forEach(storedResults::remove);
    TransactionResult result =
        new TransactionResult(
            commit.setAt(clock.getWallMillis()).build(), storedResults, droppedResults, effects);
    commit.clear();
    storedResults = new LinkedHashMap<>();
    return result;
  }
}
