package dev.pumphouse.cli.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pumphouse.common.util.FileOwnership;
import dev.pumphouse.common.util.Threads;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Reports a coordinator's or an agent's condition to "pumphouse health" without a port or a ticket.
 * The process keeps this file in its data directory locked, and rewrites the file every second.
 */
final class HealthFile implements AutoCloseable {
  private static final long HEARTBEAT_MILLIS = 1000;
  private static final long STALE_MILLIS = 15_000;

  /** The file contains a condition's one-byte code, so a reader never sees a partial write. */
  enum Condition {
    LEADING('L', true, "leads"),
    STANDING_BY('S', true, "stands by"),
    UNREADY('U', false, "neither leads nor stands by: its store may not be answering"),
    CONNECTED('T', true, "is connected to a coordinator"),
    DISCONNECTED('O', false, "is disconnected from the coordinator"),
    QUARANTINED('Q', false, "is quarantined, since its host cannot run tasks: its log says why"),
    DRAINED('D', true, "is drained, and takes no tasks until it is restarted"),
    UNRESPONSIVE('F', false, "has stopped responding");

    private final byte code;
    final boolean healthy;
    final String description;

    Condition(char code, boolean healthy, String description) {
      this.code = (byte) code;
      this.healthy = healthy;
      this.description = description;
    }
  }

  private final FileChannel file;
  private final Supplier<Condition> condition;
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(Threads.createFactory("health-file"));

  /** The caller must hold {@code owner}'s lock on {@code directory}. */
  HealthFile(Path directory, String owner, Supplier<Condition> condition) throws IOException {
    this.condition = condition;
    FileOwnership.checkOverwritable(getPath(directory, owner), "[A-Z]");
    file =
        FileChannel.open(
            getPath(directory, owner), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    writeCondition();
    // A separate lock from the directory's: a health check that briefly held that lock would make a
    // starting process fail.
    file.lock();
    var unused =
        timer.scheduleWithFixedDelay(
            this::writeCondition, HEARTBEAT_MILLIS, HEARTBEAT_MILLIS, MILLISECONDS);
  }

  private static Path getPath(Path directory, String owner) {
    return directory.resolve(owner + ".health");
  }

  private void writeCondition() {
    try {
      file.write(ByteBuffer.wrap(new byte[] {condition.get().code}), 0);
    } catch (IOException e) {
      // The file becomes stale, which readers report as unhealthy.
    }
  }

  /** Returns empty if no running {@code owner} uses {@code directory}. */
  static Optional<Condition> readCondition(Path directory, String owner) throws IOException {
    Path path = getPath(directory, owner);
    try (FileChannel file = FileChannel.open(path)) {
      if (file.tryLock(0, Long.MAX_VALUE, /* shared= */ true) != null) {
        return Optional.empty();
      }
      ByteBuffer code = ByteBuffer.allocate(1);
      boolean fresh =
          file.read(code) == 1
              && System.currentTimeMillis() - Files.getLastModifiedTime(path).toMillis()
                  < STALE_MILLIS;
      return Optional.of(
          Stream.of(Condition.values())
              .filter(candidate -> fresh && candidate.code == code.get(0))
              .findFirst()
              .orElse(Condition.UNRESPONSIVE));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }

  @Override
  public void close() throws IOException {
    timer.shutdown();
    file.close();
  }
}
