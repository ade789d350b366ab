package dev.pumphouse.cli.map;

import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.common.util.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.OptionalLong;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A map's input lines, to be iterated once. Up to {@link #MAX_PREFETCH_BYTES} are prefetched, so
 * that even a pipe's line count, and hence the remaining time, is known early.
 */
final class InputPrefetcher {
  private static final int MAX_PREFETCH_BYTES = 16 << 20;
  private static final int LINE_OVERHEAD_BYTES = 64;

  /** The sentinel that ends the queue. No input line is empty. */
  private static final String END_OF_INPUT = "";

  private final BlockingQueue<String> queue = new LinkedBlockingQueue<>();

  /** The queue's remaining capacity. The reader thread blocks while a line does not fit. */
  private final Semaphore freeBytes = new Semaphore(MAX_PREFETCH_BYTES);

  private volatile OptionalLong lineCount = OptionalLong.empty();
  private volatile @Nullable RuntimeException failure;

  private InputPrefetcher() {}

  /**
   * Reads standard input if {@code file} is null or "-". A regular file with an invalid line is
   * rejected before any command runs.
   */
  static InputPrefetcher open(@Nullable Path file, boolean nulSeparated) {
    InputPrefetcher inputs = new InputPrefetcher();
    if (file == null || file.toString().equals("-")) {
      inputs.startReader(System.in, "the input", nulSeparated);
      return inputs;
    }
    if (Files.isDirectory(file)) {
      throw new IllegalArgumentException(
          "the input " + file + " is a directory: give a file of lines");
    }
    try {
      if (Files.isRegularFile(file)) {
        inputs.lineCount = OptionalLong.of(countLines(file, nulSeparated));
      }
      inputs.startReader(Files.newInputStream(file), file.toString(), nulSeparated);
      return inputs;
    } catch (IOException e) {
      throw newReadException(e);
    }
  }

  private static long countLines(Path file, boolean nulSeparated) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      LineReader reader = new LineReader(in, file.toString(), nulSeparated);
      long lines = 0;
      while (reader.readLine() != null) {
        lines++;
      }
      return lines;
    }
  }

  private void startReader(InputStream in, String source, boolean nulSeparated) {
    Threads.start("input", () -> prefetchLines(in, new LineReader(in, source, nulSeparated)));
  }

  private void prefetchLines(InputStream in, LineReader reader) {
    try (in) {
      long lines = 0;
      for (String line = reader.readLine(); line != null; line = reader.readLine()) {
        freeBytes.acquireUninterruptibly(estimateBytes(line));
        queue.add(line);
        lines++;
      }
      lineCount = OptionalLong.of(lines);
    } catch (IOException e) {
      failure = newReadException(e);
    } catch (IllegalArgumentException e) {
      failure = e;
    } catch (RuntimeException | Error e) {
      failure = new IllegalStateException("cannot read the input: " + e, e);
    } finally {
      queue.add(END_OF_INPUT);
    }
  }

  private static int estimateBytes(String line) {
    return line.length() + LINE_OVERHEAD_BYTES;
  }

  private static IllegalArgumentException newReadException(IOException e) {
    return new IllegalArgumentException(
        "cannot read the input: " + FileOperations.describeError(e), e);
  }

  /** Returns the number of lines, or empty until that is known. */
  OptionalLong getLineCount() {
    return lineCount;
  }

  /**
   * The iterator blocks for each line, and throws {@link IllegalArgumentException} at an invalid
   * line.
   */
  Iterator<String> iterator() {
    return Stream.generate(this::takeLine).takeWhile(line -> !line.equals(END_OF_INPUT)).iterator();
  }

  private String takeLine() {
    try {
      String line = queue.take();
      if (line.equals(END_OF_INPUT) && failure != null) {
        throw failure;
      }
      freeBytes.release(estimateBytes(line));
      return line;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted while waiting for input", e);
    }
  }
}
