package dev.pumphouse.worker.pipe;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.worker.attempt.FailureInfo;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One message on the pipe between an agent and its worker. Each type documents its numbers and,
 * after a semicolon, its parts. A failure is three parts: type, message and stack.
 */
@SuppressWarnings("ArrayRecordComponent")
public record Frame(Type type, long[] numbers, byte[]... parts) {
  public enum Type {
    // From the agent.
    /**
     * Session, maximum task count, 1 to continue after a failed init; scratch directory, non-fatal
     * exception classes.
     */
    SETUP,
    /** ; codecs. Without this frame, the worker encodes values as release 0.1.0 does. */
    PLAIN_VALUES,
    /** The worker binds SLF4J to its own provider. */
    FORWARD_LOGS,
    /** ; function, argument, and a failure if the agent already knows that the hook fails. */
    INIT,
    /** ; function, argument. */
    RESET,
    /** ; function. The worker loads its class, and runs none of its code. */
    PRELOAD,
    /** ; a file of class names. The worker loads those classes until it gets a task. */
    PRELOAD_CLASSES,
    /** The worker runs its init now, with no task, and not with its first task. */
    WARM_UP,
    /** Attempt id. Asks for the stacks of all threads. */
    DUMP_THREADS,
    /** Asks which class the running task is executing. */
    SAMPLE,
    /** Definition, 1 to forget all others; function. */
    DEFINE,
    /** Attempt id, definition, task, attempt number, slot; argument, optional context. */
    RUN,
    /** Attempt id. */
    CANCEL,
    /** 1 to ask for the task's stack. The worker starts none of its queued attempts. */
    REVOKE,
    /** Call; value, or failure. */
    REPLY,
    /** Request; key, value (empty if there is none). */
    VALUE,
    /** ; key. */
    VALUE_CHANGED,
    /**
     * 1 if output is streamed; path prefix of the worker's files, temporary directory or empty,
     * file of attempt starts or empty.
     */
    FILES,

    // From the worker.
    /**
     * Init or reset has ended, and the next attempt starts. Without a hook, an attempt starts
     * directly after the previous result.
     */
    READY,
    /**
     * The init that {@code WARM_UP} started has ended. {@code READY} still precedes the first
     * attempt.
     */
    WARMED_UP,
    /** ; failure. The next attempt has not started, and the worker accepts no more. */
    HOOK_FAILED,
    /**
     * The next attempt was cancelled during init or reset, or the worker has been signalled or has
     * lost its files. The attempt never starts, and nor does any other.
     */
    WITHDRAWN,
    /**
     * Attempt id, result kind, 1 if the worker accepts no more attempts, 1 if scratch was used,
     * length of the process output file, frames read; value, optional failure.
     */
    RESULT,
    /** How many attempts were dropped from the end of the queue; stack. */
    REVOKED,
    /** ; the class that the task is executing, or empty if the task is in no Java code. */
    SAMPLED,
    /** The attempt id of {@code DUMP_THREADS}; text. */
    THREADS,
    /** Level; text, optional SLF4J event. */
    LOG,
    /** Attempt id, percent; message. */
    PROGRESS,
    /** Call, attempt id, frames read; handler, arguments. */
    CALL,
    /** Request, 0, frames read; key. */
    GET,
    /** Level; bytes written to {@code System.out} or {@code System.err}. */
    OUTPUT,
    /** Entry count; the names in the temporary directory, separated by slashes. */
    TEMP_FILES
  }

  /** The type, and the counts of numbers and parts. */
  static final int FIXED_BYTES = 3;

  private static final byte[] NO_BYTES = {};

  public Frame(Type type, long number, byte[]... parts) {
    this(type, new long[] {number}, parts);
  }

  /** Returns a copy of this frame with the three parts of {@code failureInfo} appended. */
  public Frame withFailure(FailureInfo failureInfo) {
    byte[][] all = Arrays.copyOf(parts, parts.length + 3);
    all[parts.length] = failureInfo.type().getBytes(UTF_8);
    all[parts.length + 1] = failureInfo.message().getBytes(UTF_8);
    all[parts.length + 2] = failureInfo.stack().getBytes(UTF_8);
    return new Frame(type, numbers, all);
  }

  public long getNumber(int index) {
    return numbers[index];
  }

  public boolean getFlag(int index) {
    return numbers[index] != 0;
  }

  /**
   * How many of the agent's frames the worker had read when it sent this one; 0 if it does not say.
   */
  public long getFramesRead() {
    return type == Type.RESULT || type == Type.CALL || type == Type.GET
        ? numbers[numbers.length - 1]
        : 0;
  }

  /** Whether this is a result after which the worker accepts no more attempts. */
  public boolean isLastResult() {
    return type == Type.RESULT && getFlag(2);
  }

  /**
   * The offset in the process output file before which all bytes belong to the task or hook that
   * this frame ends; 0 if it does not say.
   */
  public long getProcessOutputBytes() {
    if (type == Type.RESULT) {
      return numbers[4];
    }
    return type == Type.HOOK_FAILED || type == Type.WITHDRAWN ? Long.MAX_VALUE : 0;
  }

  /** Returns the encoded size of this frame. */
  public long getByteCount() {
    long bytes = FIXED_BYTES + (long) numbers.length * Long.BYTES;
    for (byte[] part : parts) {
      bytes += Integer.BYTES + part.length;
    }
    return bytes;
  }

  public byte[] getPart(int index) {
    return parts[index];
  }

  /** Returns no bytes if the frame ends before this part. */
  public byte[] getOptionalPart(int index) {
    return index < parts.length ? parts[index] : NO_BYTES;
  }

  public String getText(int index) {
    return new String(parts[index], UTF_8);
  }

  public @Nullable FailureInfo getFailure() {
    int first = parts.length - 3;
    return first < 0
        ? null
        : new FailureInfo(getText(first), getText(first + 1), getText(first + 2));
  }
}
