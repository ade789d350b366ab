package dev.pumphouse.dashboard.view;

import com.google.common.collect.Lists;
import dev.pumphouse.proto.BatchInfo;
import dev.pumphouse.proto.ClusterStatus;
import dev.pumphouse.proto.SessionInfo;
import java.util.Comparator;
import java.util.List;

/** A batch and its progress. */
public record BatchRow(SessionInfo session, BatchInfo batch) {
  /** Lists the batches with live tasks first, and otherwise the newest first. */
  public static List<BatchRow> listBatches(ClusterStatus status) {
    List<BatchRow> rows =
        status.getSessionsList().stream()
            .flatMap(
                session ->
                    session.getBatchesList().stream().map(batch -> new BatchRow(session, batch)))
            .toList();
    return Lists.reverse(rows).stream()
        .sorted(Comparator.comparing(row -> row.countLive() == 0))
        .toList();
  }

  public String getElementId() {
    return "batch-" + session.getId() + "-" + batch.getId();
  }

  public String getTitle() {
    if (!batch.getName().isEmpty()) {
      return batch.getName();
    }
    return batch.getTaskName().isEmpty()
        ? "Batch " + batch.getId()
        : DisplayLabels.truncate(batch.getTaskName());
  }

  public String getSessionLabel() {
    return session.getName().isEmpty() ? Long.toString(session.getId()) : session.getName();
  }

  /**
   * Returns the URL that lists this batch's tasks in {@code state}, or in any state if that is
   * empty.
   */
  public String getTasksUrl(String state) {
    return new TaskSearch(state, Long.toString(session.getId()), "", batch.getId(), 0)
        .getPageUrl(0);
  }

  public long countCompleted() {
    return batch.getCounts().getCompleted();
  }

  public long countFailed() {
    return DisplayLabels.countFailed(batch.getCounts());
  }

  public long countStopped() {
    return DisplayLabels.countStopped(batch.getCounts());
  }

  public long countLive() {
    return batch.getCounts().getQueued() + batch.getCounts().getRunning();
  }

  public long countEnded() {
    return countCompleted() + countFailed() + countStopped();
  }

  public boolean hasKnownSize() {
    return batch.getSize() > 0;
  }

  /** Returns the batch's size or, if that is unknown, the number of inputs so far. */
  public long countTotal() {
    return Math.max(batch.getSize(), countEnded() + countLive());
  }

  /** Rounds down, so that 100 means that every task has ended. */
  public long getPercentEnded() {
    return countTotal() == 0 ? 0 : countEnded() * 100 / countTotal();
  }
}
