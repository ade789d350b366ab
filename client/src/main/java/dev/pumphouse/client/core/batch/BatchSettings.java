package dev.pumphouse.client.core.batch;

import dev.pumphouse.client.core.tasks.TaskSettings;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The values of a batch's options.
 *
 * @param name empty for a batch that cannot resume
 * @param expectedSize 0 if unknown
 * @param keyFunction null for a batch that resumes by position
 */
public record BatchSettings(
    String name,
    TaskSettings tasks,
    Map<String, String> parameters,
    boolean inOrder,
    long failureLimit,
    boolean rerunFailures,
    boolean pullInBackground,
    boolean explicitAcknowledgement,
    long expectedSize,
    @Nullable Function<@Nullable Object, String> keyFunction) {
  public boolean isNamed() {
    return !name.isEmpty();
  }

  public BatchSettings withTasks(TaskSettings changed) {
    return new BatchSettings(
        name,
        changed,
        parameters,
        inOrder,
        failureLimit,
        rerunFailures,
        pullInBackground,
        explicitAcknowledgement,
        expectedSize,
        keyFunction);
  }
}
