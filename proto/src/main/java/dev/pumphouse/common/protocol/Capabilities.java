package dev.pumphouse.common.protocol;

import dev.pumphouse.proto.Kind;
import java.util.Collection;
import java.util.List;

/**
 * The names of what a peer understands beyond protocol version 1. Protobuf ignores unknown fields,
 * so a field that must not be ignored needs a capability. Peers exchange theirs when they connect.
 * The names are stored and on the wire.
 */
public final class Capabilities {
  /** An agent gives workers the code entries, time zone and defaults of the application. */
  public static final String JVM_INHERITANCE = "jvm-inheritance";

  /** An agent's workers decode records and use codecs, and run the calls of proxies. */
  public static final String PLAIN_VALUES = "plain-values";

  /** An agent and a coordinator pass on a task's context, and its SLF4J events. */
  public static final String TASK_CONTEXT = "task-context";

  /** An agent streams a script's output, and a coordinator forwards it. */
  public static final String SCRIPT_OUTPUT = "script-output";

  /** An agent passes a command the exact bytes of its arguments and environment. */
  public static final String COMMAND_BYTES = "command-bytes";

  /** A coordinator assigns a task only to an agent that has its required capabilities. */
  public static final String CAPABILITY_PLACEMENT = "capability-placement";

  /** A coordinator stores the parameters of a named batch. */
  public static final String BATCH_PARAMETERS = "batch-parameters";

  /** A coordinator records as failed an outcome that a client could not use. */
  public static final String CLIENT_FAILURES = "client-failures";

  /** A coordinator applies a task's delay and deadline, and an agent enforces the deadline. */
  public static final String TASK_TIMING = "task-timing";

  /** A coordinator distributes a session's warm workers, and an agent keeps its share. */
  public static final String WARM_WORKERS = "warm-workers";

  /** An agent starts a worker that waits for a debugger. */
  public static final String DEBUGGER = "debugger";

  /** An agent reports the threads of a running task's worker. */
  public static final String THREAD_DUMPS = "thread-dumps";

  /** A coordinator stores the keys of a named batch's inputs. */
  public static final String BATCH_KEYS = "batch-keys";

  /** The capabilities of every peer of this release. */
  public static final List<String> SUPPORTED =
      List.of(
          JVM_INHERITANCE,
          PLAIN_VALUES,
          TASK_CONTEXT,
          SCRIPT_OUTPUT,
          COMMAND_BYTES,
          TASK_TIMING,
          WARM_WORKERS,
          DEBUGGER,
          THREAD_DUMPS,
          BATCH_KEYS,
          CAPABILITY_PLACEMENT,
          BATCH_PARAMETERS,
          CLIENT_FAILURES);

  /** The capabilities that a client requires of its coordinator. */
  public static final List<String> REQUIRED_OF_COORDINATOR =
      List.of(
          SCRIPT_OUTPUT,
          TASK_CONTEXT,
          CAPABILITY_PLACEMENT,
          TASK_TIMING,
          WARM_WORKERS,
          BATCH_KEYS,
          BATCH_PARAMETERS,
          CLIENT_FAILURES);

  private Capabilities() {}

  /** Returns the capabilities that a task of {@code kind} requires of its agent. */
  public static List<String> listRequiredOfAgent(Kind kind) {
    return switch (kind) {
      case KIND_COMMAND -> List.of(COMMAND_BYTES, TASK_TIMING);
      case KIND_SCRIPT ->
          List.of(JVM_INHERITANCE, PLAIN_VALUES, TASK_CONTEXT, SCRIPT_OUTPUT, TASK_TIMING);
      default -> List.of(JVM_INHERITANCE, PLAIN_VALUES, TASK_CONTEXT, TASK_TIMING);
    };
  }

  /** The elements of {@code required} that {@code available} lacks, in order. */
  public static List<String> listMissing(List<String> required, Collection<String> available) {
    return required.stream().filter(name -> !available.contains(name)).toList();
  }
}
