package dev.pumphouse.client.internal.batch;

import dev.pumphouse.client.internal.pump.CoordinatorConnection;
import dev.pumphouse.proto.BatchCheckpointPage;
import dev.pumphouse.proto.BatchCheckpointQuery;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Fetches the pages of a named batch's checkpoint from the coordinator. Needs no lock. */
record BatchCheckpointReader(CoordinatorConnection connection, String batchName) {

  BatchCheckpointPage readPage(long startIndex) {
    BatchCheckpointQuery query =
        BatchCheckpointQuery.newBuilder()
            .setSession(connection.getSessionId())
            .setBatch(batchName)
            .setFrom(startIndex)
            .build();
    return connection.callControl(control -> control.getLedger(query));
  }

  /** Passes {@code firstPage}, and then each later page, to {@code action}. */
  void forEachPage(BatchCheckpointPage firstPage, Consumer<BatchCheckpointPage> action) {
    BatchCheckpointPage page = firstPage;
    action.accept(page);
    for (long startIndex = page.getFingerprintsCount();
        startIndex < page.getSize();
        startIndex += page.getFingerprintsCount()) {
      page = readPage(startIndex);
      action.accept(page);
    }
  }

  /** Returns the numbers of the batch's tasks that are live or unacknowledged. */
  List<Long> listUnacknowledgedTasks() {
    List<Long> taskNumbers = new ArrayList<>();
    forEachPage(
        readPage(0),
        page ->
            page.getEntriesList().stream()
                .filter(entry -> !entry.hasFailure())
                .forEach(entry -> taskNumbers.add(entry.getTask())));
    return taskNumbers;
  }
}
