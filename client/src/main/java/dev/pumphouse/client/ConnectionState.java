package dev.pumphouse.client;

/** The state of a client's connection to its coordinator. */
public enum ConnectionState {
  CONNECTED,

  /** The stream has broken or timed out. Submits are queued, and the client keeps trying. */
  RECONNECTING,

  /** The client was closed, or the coordinator has rejected it. This state is final. */
  CLOSED
}
