package dev.pumphouse.client.internal.tasks;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskFailedException;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.client.core.session.SessionCore;
import dev.pumphouse.client.core.tasks.ProtoConversions;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.core.tasks.TaskResult;
import dev.pumphouse.client.internal.pump.CoordinatorConnection;
import dev.pumphouse.client.internal.pump.SessionMonitor;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.common.transport.BlobDownloader;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.CommandOutput;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueTypes;
import java.lang.ref.SoftReference;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Fetches and decodes the values of ended tasks, on the thread that first needs each. Callers must
 * not hold the session's lock. No method here counts as reading an outcome.
 */
public record ResultDecoder(
    SessionMonitor monitor,
    CoordinatorConnection connection,
    SessionCore session,
    ValueTypes types,
    Function<CommandOutput, ?> commandResultFactory) {
  /** The encoding of a decoded value is released if it is larger than this. */
  private static final int MAX_RETAINED_ENCODED_BYTES = 64;

  public String formatTaskId(TaskRecord task) {
    return formatTaskId(task.number);
  }

  public String formatTaskId(long taskNumber) {
    return Protocol.formatTaskId(connection.getSessionId(), taskNumber);
  }

  public String describeTask(TaskRecord task) {
    return "task " + formatTaskId(task) + " (" + task.name + ") " + task.getState();
  }

  /** Returns the task's state, which is FAILED if the task's result cannot be decoded. */
  public TaskState resolveState(TaskRecord task) {
    TaskState state = task.getState();
    return state == TaskState.COMPLETED && isUndecodable(task) ? TaskState.FAILED : state;
  }

  /** Empty while the task is live, and if it completed. */
  public Optional<TaskError> findError(TaskRecord task) {
    return task.isDone() && resolveState(task) != TaskState.COMPLETED
        ? Optional.of(getError(task.getResult()))
        : Optional.empty();
  }

  private static TaskError getError(TaskResult result) {
    synchronized (result) {
      return ProtoConversions.toTaskError(
          result.decodingFailure != null ? result.decodingFailure : result.outcome.getFailure());
    }
  }

  @CanIgnoreReturnValue
  public @Nullable Object decodeValue(TaskRecord task) {
    TaskResult result = task.getResult();
    synchronized (result) {
      if (!result.decoded) {
        decodeResult(task, result);
      }
      return result.value;
    }
  }

  /** Like {@link #decodeValue}, but throws unless the task completed. */
  @CanIgnoreReturnValue
  public @Nullable Object decodeCompletedValue(TaskRecord task) {
    Object value = decodeValue(task);
    if (resolveState(task) != TaskState.COMPLETED) {
      throw createFailure(task);
    }
    return value;
  }

  /** Null if the command never ran, or its result was discarded. */
  public @Nullable CommandOutput decodeCommandOutput(TaskRecord task) {
    decodeValue(task);
    return task.getResult().commandOutput;
  }

  TaskFailedException createFailure(TaskRecord task) {
    TaskResult result = task.getResult();
    synchronized (result) {
      return new TaskFailedException(
          formatTaskId(task) + " (" + task.name + ")",
          resolveState(task),
          getError(result),
          result.thrown);
    }
  }

  /** Downloads a spilled value without decoding it. */
  void fetchValue(TaskRecord task) {
    TaskResult result = task.getResult();
    synchronized (result) {
      if (result.spilled) {
        result.outcome = result.outcome.toBuilder().setValue(downloadValue(task)).build();
        markFetched(task, result);
      }
    }
  }

  /** Decodes only a value whose decoding can fail. */
  private boolean isUndecodable(TaskRecord task) {
    TaskResult result = task.getResult();
    synchronized (result) {
      if (!result.decoded && !result.isCommand) {
        ByteString encoded = result.outcome.getValue();
        if (result.spilled) {
          checkSpilledValue(task, result);
        } else if (!encoded.isEmpty() && ValueCodec.hasObjects(encoded.byteAt(0))) {
          decodeResult(task, result);
        }
      }
      return result.decodingFailure != null;
    }
  }

  private void checkSpilledValue(TaskRecord task, TaskResult result) {
    if (result.checkedValue != null) {
      return;
    }
    ByteString encoded;
    try {
      encoded = downloadValue(task);
    } catch (PumphouseException e) {
      return; // The session has ended or the task was forgotten, which result() reports.
    }
    result.checkedValue = new SoftReference<>(decodeOrRecordFailure(encoded, task, result));
    if (result.decodingFailure != null) {
      result.decoded = true;
      markFetched(task, result);
    }
  }

  private void markFetched(TaskRecord task, TaskResult result) {
    result.spilled = false;
    monitor.runLocked(() -> session.acks.releaseSpilledValue(task));
  }

  private ByteString downloadValue(TaskRecord task) {
    if (monitor.hasEnded()) {
      throw new PumphouseException(
          "the result of task %s was too large to keep in memory, and had not been fetched when the session closed"
              .formatted(formatTaskId(task)));
    }
    String blobName = Protocol.getResultBlobName(connection.getSessionId(), task.number);
    return connection.callWithRetry(channel -> BlobDownloader.readBlob(channel, blobName));
  }

  private void decodeResult(TaskRecord task, TaskResult result) {
    result.value = result.checkedValue == null ? null : result.checkedValue.get();
    if (result.value == null) {
      ByteString encoded = result.spilled ? downloadValue(task) : result.outcome.getValue();
      result.value = decodeOrRecordFailure(encoded, task, result);
    }
    result.decoded = true;
    if (result.spilled) {
      markFetched(task, result);
    }
    if (result.outcome.getValue().size() > MAX_RETAINED_ENCODED_BYTES) {
      result.outcome = result.outcome.toBuilder().clearValue().build();
    }
  }

  private @Nullable Object decodeOrRecordFailure(
      ByteString encoded, TaskRecord task, TaskResult result) {
    TaskOutcome outcome = result.outcome;
    try {
      // The output of a command that succeeds and prints nothing is encoded as zero bytes.
      if (result.isCommand
          && !task.discardsResult
          && (!encoded.isEmpty() || outcome.getPid() != 0)) {
        result.commandOutput = CommandOutput.parseFrom(encoded);
        return commandResultFactory.apply(result.commandOutput);
      }
      if (encoded.isEmpty()) {
        return null;
      }
      if (outcome.getState() != State.STATE_FAILED) {
        return ValueCodec.decode("the result", encoded.asReadOnlyByteBuffer(), types);
      }
      result.thrown =
          (Throwable) ValueCodec.decode("the exception", encoded.asReadOnlyByteBuffer(), types);
    } catch (Throwable e) { // The application's readObject may throw anything.
      // A task that has already failed keeps its own failure.
      if (outcome.getState() == State.STATE_COMPLETED) {
        Failure failure =
            TaskOutcomes.createFailure(
                Cause.CAUSE_INVALID,
                e instanceof IllegalArgumentException
                    ? String.valueOf(e.getMessage())
                    : "the result cannot be decoded: " + e);
        result.decodingFailure = failure;
        monitor.runLocked(() -> session.reads.recordDecodingFailure(task, failure));
      }
    }
    return null;
  }
}
