package dev.pumphouse.agent.core.ports;

/** The process of one attempt of a command. */
public interface CommandProcess {
  void start();

  /** Sends SIGTERM, or SIGKILL if the attempt requires a kill. */
  void stop();
}
