package dev.pumphouse.coordinator.core.model;

/** An action that the shell executes once the changes of the same transaction are durable. */
@FunctionalInterface
public interface Effect {
  void execute();
}
