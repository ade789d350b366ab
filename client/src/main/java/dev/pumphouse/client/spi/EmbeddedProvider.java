package dev.pumphouse.client.spi;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** Starts clusters inside this process. Found by {@link ServiceLoader}. */
public interface EmbeddedProvider {
  /**
   * Returns once the cluster takes tasks.
   *
   * @param slotCount how many tasks run at a time; with none, tasks run only manually
   * @param inProcess whether tasks run on threads of this JVM, and not in workers
   * @param workerOptions JVM options for every worker, which are never stored
   * @param dataDirectory where the journal is kept, or null for none
   * @param loader loads the tasks that run in this JVM
   */
  EmbeddedCluster start(
      int slotCount,
      boolean inProcess,
      List<String> labels,
      List<String> workerOptions,
      @Nullable Path dataDirectory,
      ClassLoader loader)
      throws IOException;
}
