package dev.pumphouse.agent.core.slots;

import dev.pumphouse.agent.core.AgentSession;
import dev.pumphouse.agent.core.BoundDefinition;
import dev.pumphouse.agent.core.WorkerConfig;
import dev.pumphouse.common.util.Durations;
import dev.pumphouse.proto.Definition;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How many warm workers the agent must keep for each session, and when it may start another. */
final class WarmTargets {
  private static final long INITIAL_BACKOFF_MILLIS = 200;
  private static final long MAX_BACKOFF_MILLIS = 30_000;

  /** What a worker is tuned for while its session has run no task on this agent. */
  private static final Definition UNKNOWN_DEFINITION =
      Definition.newBuilder().setName("warm worker").build();

  static final class Target {
    int workerCount;

    /** The definition of the session's last task, which the next task probably shares. */
    BoundDefinition expectedDefinition;

    /** Zero unless the last warm-up failed. */
    private long backoffMillis;

    private long retryAtMillis;

    private Target(WorkerConfig config) {
      expectedDefinition = new BoundDefinition(UNKNOWN_DEFINITION, config);
    }

    WorkerConfig getConfig() {
      return expectedDefinition.workerConfig();
    }
  }

  private final SlotContext context;
  private final Map<AgentSession, Target> targets = new LinkedHashMap<>();

  WarmTargets(SlotContext context) {
    this.context = context;
  }

  void setTarget(WorkerConfig config, int workerCount) {
    Target target = Objects.requireNonNullElseGet(findTarget(config), () -> new Target(config));
    target.workerCount = workerCount;
    targets.put(config.session, target);
  }

  void removeTarget(AgentSession session) {
    targets.remove(session);
  }

  void clear() {
    targets.clear();
  }

  @Nullable Target findTarget(WorkerConfig config) {
    Target target = targets.isEmpty() ? null : targets.get(config.session);
    return target != null && target.getConfig().equals(config) ? target : null;
  }

  /** Returns the targets that are not in a backoff. */
  List<Target> listStartableTargets(long now) {
    return targets.values().stream().filter(target -> now >= target.retryAtMillis).toList();
  }

  /**
   * Whether new workers of {@code config} run their init before they get a task. After a failure
   * they do not, so that a task gets the cause as its outcome.
   */
  boolean usesWarmUp(WorkerConfig config) {
    Target target = findTarget(config);
    return target != null && target.backoffMillis == 0;
  }

  void recordExpectedDefinition(BoundDefinition definition) {
    Target target = findTarget(definition.workerConfig());
    if (target != null) {
      target.expectedDefinition = definition;
    }
  }

  void recordSuccess(WorkerConfig config) {
    Target target = findTarget(config);
    if (target != null) {
      target.backoffMillis = 0;
      target.retryAtMillis = 0;
    }
  }

  void recordFailure(WorkerConfig config, String reason) {
    Target target = findTarget(config);
    long now = context.clock().getMillis();
    // Workers that were started together fail together, which counts once.
    if (target != null && now >= target.retryAtMillis) {
      target.backoffMillis =
          Math.max(INITIAL_BACKOFF_MILLIS, Math.min(MAX_BACKOFF_MILLIS, 2 * target.backoffMillis));
      target.retryAtMillis = now + target.backoffMillis;
      context
          .warningLog()
          .accept(
              "Cannot start a warm worker of session "
                  + config.session.id
                  + ", retrying in "
                  + Durations.format(target.backoffMillis)
                  + ": "
                  + reason);
    }
  }
}
