package dev.pumphouse.agent.process;

import com.google.common.primitives.Longs;
import dev.pumphouse.common.util.ByteText;
import dev.pumphouse.common.util.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Kills the largest worker or command just before a container runs out of memory. That is left to
 * the kernel unless the control group has {@code memory.oom.group}, as under Kubernetes, where the
 * kernel would kill the agent and all its tasks together.
 */
final class MemoryGuard {
  private static final Logger LOG = LoggerFactory.getLogger(MemoryGuard.class);

  /** The memory that must stay available: this fraction of the limit, within the bounds below. */
  private static final int RESERVE_DIVISOR = 16;

  private static final long MIN_RESERVE_BYTES = 32 << 20;
  private static final long MAX_RESERVE_BYTES = 256 << 20;

  /** Above the rate at which a few cores can touch new pages. It sets the poll interval. */
  private static final long MAX_GROWTH_BYTES_PER_MILLI = 8 << 20;

  private static final long MIN_POLL_MILLIS = 5;
  private static final long MAX_POLL_MILLIS = 1000;
  private static final int MAX_EXIT_POLL_COUNT = 400;

  /** The entries of memory.stat that the kernel reclaims before it kills. */
  private static final Set<String> RECLAIMABLE_ENTRIES =
      Set.of("active_file", "inactive_file", "slab_reclaimable");

  private final Path cgroupDirectory;
  private final Set<Process> sessionLeaders;
  private final Consumer<Process> treeKiller;
  private @Nullable Thread thread;

  /** {@code sessionLeaders} is a live view of the processes that have not been swept. */
  MemoryGuard(Path cgroupDirectory, Set<Process> sessionLeaders, Consumer<Process> treeKiller) {
    this.cgroupDirectory = cgroupDirectory;
    this.sessionLeaders = sessionLeaders;
    this.treeKiller = treeKiller;
  }

  /** Returns the directory of this process's version 2 control group, which need not exist. */
  static Path findCgroup() {
    Path root = Path.of("/sys/fs/cgroup");
    try {
      for (String line : Files.readAllLines(Path.of("/proc/self/cgroup"))) {
        if (line.startsWith("0::/")) {
          Path nested = root.resolve(ByteText.toPath(line.substring("0::/".length())));
          // Without a cgroup namespace, a container's own group is mounted as the root.
          return Files.isDirectory(nested) ? nested : root;
        }
      }
    } catch (IOException noControlGroups) {
      // The root has no memory.oom.group, so the guard does not start.
    }
    return root;
  }

  void startIfRequired() {
    if (readNumber("memory.oom.group") == 1) {
      thread = Threads.start("memory-guard", this::runPollLoop);
    }
  }

  void stop() {
    if (thread != null) {
      thread.interrupt();
    }
  }

  private void runPollLoop() {
    try {
      while (true) {
        long headroomBytes = measureHeadroomBytes();
        if (headroomBytes < 0) {
          killLargestTree();
        }
        long pollMillis = headroomBytes / MAX_GROWTH_BYTES_PER_MILLI;
        Thread.sleep(Math.max(MIN_POLL_MILLIS, Math.min(MAX_POLL_MILLIS, pollMillis)));
      }
    } catch (InterruptedException closing) {
      // The agent is closing.
    }
  }

  /** Returns how much more the group can use before only the reserve is left. */
  long measureHeadroomBytes() {
    long limitBytes = readNumber("memory.max");
    if (limitBytes == 0) {
      return Long.MAX_VALUE;
    }
    long reclaimableBytes =
        readFile("memory.stat")
            .lines()
            .map(line -> line.split(" ", 2))
            .filter(entry -> RECLAIMABLE_ENTRIES.contains(entry[0]))
            .mapToLong(entry -> Long.parseLong(entry[1]))
            .sum();
    long swapLimitBytes = readNumber("memory.swap.max");
    long freeSwapBytes =
        swapLimitBytes == 0 ? 0 : Math.max(0, swapLimitBytes - readNumber("memory.swap.current"));
    long reserveBytes =
        Math.max(MIN_RESERVE_BYTES, Math.min(MAX_RESERVE_BYTES, limitBytes / RESERVE_DIVISOR));
    return limitBytes
        - readNumber("memory.current")
        + reclaimableBytes
        + freeSwapBytes
        - reserveBytes;
  }

  /** Waits until the tree's memory has been released, so that one shortage costs one task. */
  void killLargestTree() throws InterruptedException {
    if (sessionLeaders.isEmpty()) {
      return;
    }
    Map<Long, Long> residentPages =
        OrphanProcessScanner.sumResidentPages(
            sessionLeaders.stream().map(Process::pid).collect(Collectors.toSet()));
    Process largest =
        sessionLeaders.stream()
            .filter(leader -> residentPages.containsKey(leader.pid()))
            .max(Comparator.comparingLong(leader -> residentPages.getOrDefault(leader.pid(), 0L)))
            .orElse(null);
    if (largest == null) {
      return;
    }
    treeKiller.accept(largest);
    LOG.warn(
        "Killed process {}, the largest worker or command, because the container had almost reached"
            + " its memory limit of {} MiB",
        largest.pid(),
        readNumber("memory.max") >> 20);
    for (int pollCount = 0;
        pollCount < MAX_EXIT_POLL_COUNT
            && (sessionLeaders.contains(largest) || OrphanProcessScanner.hasMembers(largest.pid()));
        pollCount++) {
      Thread.sleep(MIN_POLL_MILLIS);
    }
  }

  /** Zero if the file is missing, or holds "max". */
  private long readNumber(String fileName) {
    Long number = Longs.tryParse(readFile(fileName).strip());
    return number == null ? 0 : number;
  }

  private String readFile(String fileName) {
    try {
      return Files.readString(cgroupDirectory.resolve(fileName));
    } catch (IOException missing) {
      return "";
    }
  }
}
