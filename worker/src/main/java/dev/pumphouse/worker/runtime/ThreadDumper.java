package dev.pumphouse.worker.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.lang.management.LockInfo;
import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Formats this JVM's threads much as jstack does. {@link ThreadInfo#toString} has only eight
 * frames.
 */
final class ThreadDumper {
  private static final int MAX_BYTES = 1 << 20;
  private static final int MAX_FRAME_COUNT = 512;
  private static final byte[] TRUNCATION_MARKER = "\n[cut at 1 MiB]\n".getBytes(UTF_8);

  private ThreadDumper() {}

  /** Returns UTF-8 text, with {@code taskThread} first. */
  static byte[] dumpThreads(Thread taskThread) {
    StringBuilder text = new StringBuilder();
    if (ModuleLayer.boot().findModule("java.management").isPresent()) {
      LockReporter.appendThreads(text, taskThread);
    } else {
      appendThreadsWithoutLocks(text, taskThread);
    }
    byte[] bytes = text.toString().getBytes(UTF_8);
    if (bytes.length <= MAX_BYTES) {
      return bytes;
    }
    System.arraycopy(
        TRUNCATION_MARKER,
        0,
        bytes,
        MAX_BYTES - TRUNCATION_MARKER.length,
        TRUNCATION_MARKER.length);
    return Arrays.copyOf(bytes, MAX_BYTES);
  }

  private static void appendThreadsWithoutLocks(StringBuilder text, Thread taskThread) {
    Map<Thread, StackTraceElement[]> stacks = Thread.getAllStackTraces();
    List<Thread> threads = new ArrayList<>(stacks.keySet());
    threads.sort(Comparator.comparing(thread -> !thread.equals(taskThread)));
    for (Thread thread : threads) {
      text.append('"')
          .append(thread.getName())
          .append("\" ")
          .append(thread.getState())
          .append('\n');
      for (StackTraceElement frame : requireNonNull(stacks.get(thread))) {
        text.append("\tat ").append(frame).append('\n');
      }
      text.append('\n');
    }
  }

  /** A class of its own, since a runtime image may lack the module java.management. */
  private static final class LockReporter {
    static void appendThreads(StringBuilder text, Thread taskThread) {
      ThreadMXBean bean = ManagementFactory.getThreadMXBean();
      long[] deadlockedIds = Objects.requireNonNullElse(bean.findDeadlockedThreads(), new long[0]);
      ThreadInfo[] threads =
          bean.dumpAllThreads(
              /* lockedMonitors= */ true, /* lockedSynchronizers= */ true, MAX_FRAME_COUNT);
      Arrays.sort(
          threads, Comparator.comparing(thread -> thread.getThreadId() != taskThread.getId()));
      for (int index = 0; index < threads.length && text.length() <= MAX_BYTES; index++) {
        ThreadInfo thread = threads[index];
        appendHeader(
            text, thread, Arrays.stream(deadlockedIds).anyMatch(id -> id == thread.getThreadId()));
        appendStack(text, thread);
      }
    }

    private static void appendHeader(StringBuilder text, ThreadInfo thread, boolean deadlocked) {
      text.append('"').append(thread.getThreadName()).append("\" #").append(thread.getThreadId());
      text.append(thread.isDaemon() ? " daemon " : " ").append(thread.getThreadState());
      if (thread.getLockName() != null) {
        text.append(" on ").append(thread.getLockName());
      }
      if (thread.getLockOwnerName() != null) {
        text.append(" owned by \"").append(thread.getLockOwnerName()).append('"');
      }
      text.append(deadlocked ? ", in a deadlock\n" : "\n");
    }

    private static void appendStack(StringBuilder text, ThreadInfo thread) {
      StackTraceElement[] frames = thread.getStackTrace();
      for (int depth = 0; depth < frames.length; depth++) {
        text.append("\tat ").append(frames[depth]).append('\n');
        for (MonitorInfo monitor : thread.getLockedMonitors()) {
          if (monitor.getLockedStackDepth() == depth) {
            text.append("\t- locked ").append(monitor).append('\n');
          }
        }
      }
      if (frames.length == MAX_FRAME_COUNT) {
        text.append("\t...\n");
      }
      for (LockInfo lock : thread.getLockedSynchronizers()) {
        text.append("\t- holds ").append(lock).append('\n');
      }
      text.append('\n');
    }
  }
}
