package dev.pumphouse.client;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.client.core.batch.BatchSettings;
import dev.pumphouse.client.internal.ArgumentChecks;
import dev.pumphouse.common.protocol.NameValidator;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** How a batch runs. Immutable: each method returns a changed copy. */
public final class BatchOptions {
  private TaskOptions tasks = TaskOptions.defaults();
  private String name = "";
  private Map<String, String> parameters = Map.of();
  private boolean inOrder;
  private long failureLimit = Long.MAX_VALUE;
  private boolean rerunFailures;
  private boolean pullInBackground;
  private boolean explicitAcknowledgement;
  private long expectedSize;
  private @Nullable Function<@Nullable Object, String> keyFunction;

  private BatchOptions() {}

  public static BatchOptions defaults() {
    return new BatchOptions();
  }

  /**
   * Names the batch, in a named session, so that it can resume. Run again on the same inputs in the
   * same order, the batch skips those whose outcomes were acknowledged, and reattaches to the tasks
   * of the rest. Inputs may be added at the end; any other change to them is rejected, unless the
   * batch has a {@link #key}.
   */
  public BatchOptions name(String batchName) {
    NameValidator.checkName("the batch name", batchName);
    return copyWith(copy -> copy.name = batchName);
  }

  /**
   * Makes a named batch resume by each input's key, such as a row's id, and not by its position. A
   * later run may then have fewer inputs, new ones, or another order. Only keys are compared, and
   * they must be unique within a run.
   *
   * @param keyOfInput takes the batch's inputs, in this process. It returns a string, a number, a
   *     {@link UUID} or a {@link Path}
   */
  @SuppressWarnings({"unchecked", "NullAway"}) // T is the type of the batch's inputs.
  public <T> BatchOptions key(Function<T, ?> keyOfInput) {
    requireNonNull(keyOfInput);
    return copyWith(copy -> copy.keyFunction = input -> toKeyText(keyOfInput.apply((T) input)));
  }

  /** The text of another type may differ between two runs, or be equal for two keys. */
  private static String toKeyText(@Nullable Object key) {
    if (key instanceof CharSequence
        || key instanceof Number
        || key instanceof UUID
        || key instanceof Path) {
      return key.toString();
    }
    throw new IllegalArgumentException(
        "a batch input's key must be a string, a number, a UUID or a Path, not "
            + (key == null ? "null" : "a " + key.getClass().getName()));
  }

  /**
   * Makes a value part of a named batch's identity, such as the directory that its inputs are
   * relative to. If a later run adds, removes or changes a parameter, it fails to start with a
   * {@link BatchChangedException} that names it. Only a digest of {@code value} is stored. A batch
   * that has no parameters yet accepts any. {@link Pumphouse#mapCommands} adds parameters of its
   * own.
   */
  public BatchOptions parameter(String parameterName, String value) {
    Map<String, String> updated = new HashMap<>(parameters);
    updated.put(NameValidator.checkKey("a batch parameter's name", parameterName), value);
    return copyWith(copy -> copy.parameters = Map.copyOf(updated));
  }

  /**
   * Makes a named batch keep each outcome until {@link Batch#acknowledge} or {@link
   * Outcome#acknowledge} is called; a batch that resumes delivers the others again. By default, an
   * iterator acknowledges an outcome when it is asked for the next.
   */
  public BatchOptions explicitAcknowledgement() {
    return copyWith(copy -> copy.explicitAcknowledgement = true);
  }

  /** The options of each task. */
  public BatchOptions tasks(TaskOptions options) {
    if (!options.settings.attributes().getIdempotencyKey().isEmpty()) {
      throw new IllegalArgumentException(
          "the tasks of a batch cannot share an idempotency key: name the batch instead");
    }
    return copyWith(copy -> copy.tasks = options);
  }

  /** Gives outcomes in the order of their inputs. By default they come as tasks end. */
  public BatchOptions inOrder() {
    return copyWith(copy -> copy.inOrder = true);
  }

  /**
   * After {@code failures} failures, the batch starts no more tasks. Those that are running finish.
   */
  public BatchOptions stopAfterFailures(long failures) {
    ArgumentChecks.checkAtLeast("the number of failures", failures, 1);
    return copyWith(copy -> copy.failureLimit = failures);
  }

  /**
   * When a named batch resumes, runs again each input that failed in an earlier run, or whose
   * earlier result cannot be decoded. Such an outcome is not delivered, even if it was never
   * acknowledged.
   */
  public BatchOptions rerunFailures() {
    return copyWith(copy -> copy.rerunFailures = true);
  }

  /**
   * Reads inputs on a dedicated thread, so that outcomes keep coming while the source blocks. By
   * default inputs are read on the thread that takes the outcomes.
   */
  public BatchOptions pullInBackground() {
    return copyWith(copy -> copy.pullInBackground = true);
  }

  /** How many inputs to show progress against, if they are not a collection. */
  public BatchOptions expectedSize(long inputs) {
    ArgumentChecks.checkAtLeast("the expected size", inputs, 0);
    return copyWith(copy -> copy.expectedSize = inputs);
  }

  /** {@code extendParameters} is applied to the parameters of a named batch. */
  BatchSettings toSettings(UnaryOperator<Map<String, String>> extendParameters) {
    return new BatchSettings(
        name,
        tasks.settings,
        name.isEmpty() ? parameters : extendParameters.apply(parameters),
        inOrder,
        failureLimit,
        rerunFailures,
        pullInBackground,
        explicitAcknowledgement,
        expectedSize,
        keyFunction);
  }

  private BatchOptions copyWith(Consumer<BatchOptions> change) {
    BatchOptions copy = new BatchOptions();
    copy.tasks = tasks;
    copy.name = name;
    copy.parameters = parameters;
    copy.inOrder = inOrder;
    copy.failureLimit = failureLimit;
    copy.rerunFailures = rerunFailures;
    copy.pullInBackground = pullInBackground;
    copy.explicitAcknowledgement = explicitAcknowledgement;
    copy.expectedSize = expectedSize;
    copy.keyFunction = keyFunction;
    change.accept(copy);
    return copy;
  }
}
