package dev.pumphouse.coordinator.store;

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Stores jars and large results, in parts of 1 MiB. Thread-safe. */
public interface BlobStore {
  /** Returns the subset of {@code names} that is stored, and resets their last-use time. */
  Set<String> touchJars(List<String> names);

  /** Stores a copy of a jar whose name has been checked against its content. */
  void addJar(String name, Path content) throws IOException;

  /** Returns null if the blob does not exist, or if {@code index} is past its last part. */
  @Nullable ByteString readPart(String name, int index);

  /**
   * Deletes the jars that are not in use, and were last touched before {@code touchedBeforeMillis}.
   */
  void collectJars(Set<String> inUse, long touchedBeforeMillis);
}
