package dev.pumphouse.agent.tuning;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads one JVM's {@link CpuUsage} from Linux's scheduler statistics, at no cost to that JVM. */
final class CpuUsageReader {
  private record ThreadTimes(boolean isCompiler, long runNanos, long waitNanos) {}

  private Map<Path, ThreadTimes> timesByThread = Map.of();

  // Sums of differences, since the statistics of a thread vanish when the thread ends.
  private long compilerNanos;
  private long waitNanos;

  /** Empty if {@code jvm} has ended, or the system has no such statistics. */
  Optional<CpuUsage> readUsage(ProcessHandle jvm) {
    Map<Path, ThreadTimes> latest = new HashMap<>();
    try (Stream<Path> threads = Files.list(Path.of("/proc", Long.toString(jvm.pid()), "task"))) {
      for (Path thread : threads.toList()) {
        readTimes(thread).ifPresent(times -> latest.put(thread, times));
      }
    } catch (IOException e) {
      return Optional.empty();
    }
    latest.forEach(
        (thread, times) -> {
          ThreadTimes earlier = timesByThread.getOrDefault(thread, new ThreadTimes(false, 0, 0));
          if (times.isCompiler()) {
            compilerNanos += times.runNanos() - earlier.runNanos();
          } else {
            waitNanos += times.waitNanos() - earlier.waitNanos();
          }
        });
    timesByThread = latest;
    return jvm.info()
        .totalCpuDuration()
        .map(total -> new CpuUsage(total.toNanos() - compilerNanos, compilerNanos, waitNanos));
  }

  private static Optional<ThreadTimes> readTimes(Path thread) {
    try {
      String name = Files.readString(thread.resolve("comm"), ISO_8859_1);
      String[] fields = Files.readString(thread.resolve("schedstat")).split(" ", -1);
      return Optional.of(
          new ThreadTimes(
              name.startsWith(" Compiler", "C1".length()),
              Long.parseLong(fields[0]),
              Long.parseLong(fields[1])));
    } catch (IOException threadEnded) {
      return Optional.empty();
    }
  }
}
