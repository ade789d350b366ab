package dev.pumphouse.worker.context;

/** Restores a thread's earlier context when that thread closes it. */
public interface Scope extends AutoCloseable {
  @Override
  void close();
}
