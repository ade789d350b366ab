package dev.pumphouse.common.protocol;

import com.google.protobuf.ByteString;
import dev.pumphouse.proto.Publish;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import java.util.zip.CRC32C;

/** The constants that every peer must agree on. */
public final class Protocol {
  /** Peers with another version are rejected. */
  public static final String VERSION = "1";

  public static final Metadata.Key<String> VERSION_HEADER =
      Metadata.Key.of("pumphouse-protocol", Metadata.ASCII_STRING_MARSHALLER);
  public static final Metadata.Key<String> SECRET_HEADER =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
  public static final String SECRET_PREFIX = "Bearer ";

  /** Holds a {@link CallId}. */
  public static final Metadata.Key<String> CALL_ID_HEADER =
      Metadata.Key.of("pumphouse-call", Metadata.ASCII_STRING_MARSHALLER);

  /** Marks the rejection of a call by a coordinator that is not the leader. */
  public static final Metadata.Key<String> STANDBY_TRAILER =
      Metadata.Key.of("pumphouse-standby", Metadata.ASCII_STRING_MARSHALLER);

  /** The name in the coordinator's certificate, independent of its address. */
  public static final String HOST_NAME = "pumphouse";

  /** The message that makes a frame exceed this size is the frame's last. */
  public static final int FRAME_BYTES = 1 << 20;

  /** Enough for a function and an argument of the maximum size, and one frame of other messages. */
  public static final int MAX_MESSAGE_BYTES = 140 << 20;

  /** A busy agent coalesces results and logs for this long, because each frame costs a commit. */
  public static final int LINGER_MILLIS = 20;

  public static final int BLOB_PART_BYTES = 1 << 20;

  /** The maximum size of one session's blackboard: keys and encoded values. */
  public static final long MAX_BLACKBOARD_BYTES = 256L << 20;

  /** The limit of {@code TaskAttributes.context}. */
  public static final int MAX_CONTEXT_BYTES = 32 << 10;

  /** An agent never has more workers than this for each slot, including those that are exiting. */
  public static final int MAX_WORKERS_PER_SLOT = 2;

  /** Added to a state in a batch's checkpoint: see {@code OutcomeAck.undelivered}. */
  public static final byte UNDELIVERED_STATE_FLAG = 0x40;

  private Protocol() {}

  /** Whether {@code method} of the control service changes nothing. */
  public static boolean isQuery(MethodDescriptor<?, ?> method) {
    String name = String.valueOf(method.getBareMethodName());
    return name.startsWith("Get") || name.startsWith("List");
  }

  /** Returns the task id that users see: SESSION-TASK. */
  public static String formatTaskId(long session, long task) {
    return session + "-" + Long.toUnsignedString(task);
  }

  /** Returns the name of the blob that holds a task's spilled result. */
  public static String getResultBlobName(long session, long task) {
    return "result/" + formatTaskId(session, task);
  }

  /** Returns the checksum that detects a changed input when a named batch resumes. */
  public static int computeFingerprint(ByteString argument) {
    CRC32C checksum = new CRC32C();
    checksum.update(argument.toByteArray());
    return (int) checksum.getValue();
  }

  /** Returns the size that {@code entry} counts toward {@link #MAX_BLACKBOARD_BYTES}. */
  public static long countBlackboardBytes(Publish entry) {
    return entry.getValue().isEmpty() ? 0 : 64L + entry.getSerializedSize();
  }
}
