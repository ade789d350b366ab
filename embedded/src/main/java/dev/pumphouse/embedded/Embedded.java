package dev.pumphouse.embedded;

import dev.pumphouse.client.spi.EmbeddedCluster;
import dev.pumphouse.client.spi.EmbeddedProvider;
import dev.pumphouse.coordinator.store.StoreException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** The entry point that {@link ServiceLoader} finds. */
public final class Embedded implements EmbeddedProvider {
  @Override
  public EmbeddedCluster start(
      int slots,
      boolean inProcess,
      List<String> labels,
      List<String> workerOptions,
      @Nullable Path dataDirectory,
      ClassLoader loader)
      throws IOException {
    InProcessCluster cluster =
        new InProcessCluster(labels, workerOptions, inProcess ? loader : null);
    try {
      cluster.start(slots, dataDirectory, loader);
      return cluster;
    } catch (IOException | RuntimeException e) {
      cluster.close();
      if (e instanceof StoreException) {
        throw new IOException(e.getMessage(), e);
      }
      throw e;
    }
  }
}
