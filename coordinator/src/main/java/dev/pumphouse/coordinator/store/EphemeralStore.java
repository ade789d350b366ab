package dev.pumphouse.coordinator.store;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.coordinator.core.model.TransactionResult;
import dev.pumphouse.coordinator.core.state.Snapshot;
import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The store of an embedded cluster that cannot be resumed. It keeps no journal, and stores blobs as
 * files in a directory that is deleted with the cluster.
 */
public final class EphemeralStore implements Journal, BlobStore, Closeable {
  private final Path directory;

  /** Open, so that they survive a deletion of the directory: the client uploads them only once. */
  private final Map<String, RandomAccessFile> jars = new ConcurrentHashMap<>();

  public EphemeralStore(Path directory) throws IOException {
    this.directory = directory;
    Files.createDirectories(directory.resolve("result"));
  }

  @Override
  public void commit(TransactionResult transaction) {
    try {
      for (String name : transaction.droppedResults()) {
        Files.deleteIfExists(directory.resolve(name));
      }
      for (Map.Entry<String, ByteString> result : transaction.storedResults().entrySet()) {
        FileOperations.createPrivateDirectory(
            directory.resolve("result")); // It may have been deleted.
        try (OutputStream out = Files.newOutputStream(directory.resolve(result.getKey()))) {
          result.getValue().writeTo(out);
        }
      }
    } catch (IOException e) {
      throw new StoreException(
          "cannot store a result in " + directory + ": " + FileOperations.describeError(e), e);
    }
  }

  @Override
  public Optional<Runnable> planCompaction(
      long stateBytes, boolean idle, Supplier<Snapshot> snapshot) {
    return Optional.empty();
  }

  @Override
  public Set<String> touchJars(List<String> names) {
    return names.stream().filter(jars::containsKey).collect(Collectors.toSet());
  }

  @Override
  public synchronized void addJar(String name, Path content) throws IOException {
    if (!jars.containsKey(name)) {
      Files.copy(content, directory.resolve(name), StandardCopyOption.REPLACE_EXISTING);
      jars.put(name, openBlob(name));
    }
  }

  @Override
  public @Nullable ByteString readPart(String name, int index) {
    RandomAccessFile jar = jars.get(name);
    try (RandomAccessFile result = jar == null ? openBlob(name) : null) {
      return readPart(Objects.requireNonNullElse(jar, result), index);
    } catch (FileNotFoundException e) {
      return null;
    } catch (IOException e) {
      throw new StoreException("cannot read " + name + ": " + FileOperations.describeError(e), e);
    }
  }

  private static @Nullable ByteString readPart(RandomAccessFile file, int index)
      throws IOException {
    long start = (long) index * Protocol.BLOB_PART_BYTES;
    if (start >= file.length()) {
      return null;
    }
    byte[] part = new byte[(int) Math.min(Protocol.BLOB_PART_BYTES, file.length() - start)];
    synchronized (file) {
      file.seek(start);
      file.readFully(part);
    }
    return UnsafeByteOperations.unsafeWrap(part);
  }

  private RandomAccessFile openBlob(String name) throws FileNotFoundException {
    return new RandomAccessFile(directory.resolve(name).toFile(), "r");
  }

  @Override
  public void close() throws IOException {
    for (RandomAccessFile jar : jars.values()) {
      jar.close();
    }
  }

  /** Does nothing: the cluster's only client needs its jars until the cluster closes. */
  @Override
  public void collectJars(Set<String> inUse, long touchedBeforeMillis) {}
}
