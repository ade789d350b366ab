package dev.pumphouse.client;

import dev.pumphouse.proto.SessionInfo;

/**
 * A session of the cluster.
 *
 * @param name empty if the session is anonymous
 * @param attached whether a client is attached
 * @param unread how many outcomes wait for a client to read them
 */
public record SessionStatus(
    long id, String name, boolean attached, long queued, long running, long unread) {
  static SessionStatus of(SessionInfo info) {
    return new SessionStatus(
        info.getId(),
        info.getName(),
        info.getAttached(),
        info.getCounts().getQueued(),
        info.getCounts().getRunning(),
        info.getUnread());
  }
}
