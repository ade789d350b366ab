package dev.pumphouse.agent.core;

import dev.pumphouse.proto.InitPolicy;
import dev.pumphouse.proto.WorkerProfile;

/** One client's worker profile. Tasks share workers exactly if they have the same instance. */
public final class WorkerConfig {
  private static final long DEFAULT_START_TIMEOUT_MILLIS = 60_000;
  private static final long DEFAULT_MAX_IDLE_MILLIS = 60_000;
  private static final long DEFAULT_CALL_TIMEOUT_MILLIS = 30_000;

  public final AgentSession session;
  public final WorkerProfile profile;
  public final DebugSettings debug;

  /** Whether the worker's descriptors 1 and 2 are streamed to the client of its only task. */
  public final boolean streamsOutput;

  /** The coordinator's latest estimate of how many more tasks each slot is to run. */
  public volatile long backlogPerSlot;

  WorkerConfig(AgentSession session, WorkerProfile profile, boolean streamsOutput) {
    this.session = session;
    this.profile = profile;
    this.debug = DebugSettings.of(profile);
    this.streamsOutput = streamsOutput;
  }

  /** Whether each task needs a worker that is started for it alone. */
  public boolean needsDedicatedWorker() {
    return usesHostPaths() || streamsOutput;
  }

  /** A worker with no task must not take a debugger's port, or wait for a debugger. */
  public boolean allowsPrestart() {
    return debug.port() == 0 && !debug.suspends();
  }

  /** Paths on this host are resolved for each task, so no such worker is reused or prestarted. */
  public boolean usesHostPaths() {
    return !profile.getDirectory().isEmpty() || profile.getAgentClassPathCount() > 0;
  }

  public boolean retriesFailedInit() {
    return profile.getInitPolicy() == InitPolicy.INIT_POLICY_RETRY;
  }

  public boolean continuesAfterFailedInit() {
    return profile.getInitPolicy() == InitPolicy.INIT_POLICY_CONTINUE;
  }

  public long getMaxTasksPerWorker() {
    return needsDedicatedWorker()
        ? 1
        : Math.max(1, Integer.toUnsignedLong(profile.getMaxTasksPerWorker()));
  }

  public long getStartTimeoutMillis() {
    return debug.suspends()
        ? Long.MAX_VALUE
        : getOrDefault(profile.getStartTimeoutMillis(), DEFAULT_START_TIMEOUT_MILLIS);
  }

  public long getMaxIdleMillis() {
    return getOrDefault(profile.getMaxIdleMillis(), DEFAULT_MAX_IDLE_MILLIS);
  }

  long getCallTimeoutMillis() {
    return getOrDefault(profile.getCallTimeoutMillis(), DEFAULT_CALL_TIMEOUT_MILLIS);
  }

  private static long getOrDefault(long millis, long defaultMillis) {
    return millis == 0 ? defaultMillis : millis;
  }
}
