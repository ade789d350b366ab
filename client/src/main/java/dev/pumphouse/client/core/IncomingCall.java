package dev.pumphouse.client.core;

import dev.pumphouse.proto.Call;
import dev.pumphouse.proto.Reply;
import org.jspecify.annotations.Nullable;

/** A task's call, from its first arrival until the task has the reply. */
public final class IncomingCall {
  public final long task;
  public final Call call;
  final long deadlineMillis;

  /** Whether the call waits for its handler's executor, and not for the pump. */
  public boolean onExecutor;

  /** The number of restores from a backup before the call arrived. */
  final int restoreCount;

  /** Whether the call's handler has started, or never will. */
  boolean claimed;

  @Nullable Reply reply;

  IncomingCall(long task, Call call, long deadlineMillis, int restoreCount) {
    this.restoreCount = restoreCount;
    this.task = task;
    this.call = call;
    this.deadlineMillis = deadlineMillis;
  }
}
