package dev.pumphouse.agent.core.slots;

import com.google.protobuf.ByteString;
import dev.pumphouse.agent.core.AgentSession;
import dev.pumphouse.agent.core.BoundDefinition;
import dev.pumphouse.agent.core.WorkerConfig;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.worker.pipe.Frame;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Starts, reuses and retires workers. The pool never has more than two for each slot, including
 * those that are exiting.
 */
public final class WorkerPool {
  private record PendingDrop(AgentSession session, Runnable onDropped) {}

  /** Starting a JVM would slow a short task that has just started, so a prestart is delayed. */
  private static final long PRESTART_DELAY_MILLIS = 15;

  private static final int MAX_PRELOADED_FUNCTION_BYTES = 4096;

  /** A worker that has been idle for this long gives way to a missing warm worker. */
  private static final long EVICTION_IDLE_MILLIS = 5000;

  private final SlotContext context;
  private final int slotCount;
  private final Set<Worker> workers = new LinkedHashSet<>();

  /** Longest idle first. Includes the prestarted workers, which have yet to run a task. */
  private final Set<Worker> idleWorkers = new LinkedHashSet<>();

  private final Set<Runnable> capacityWaiters = new LinkedHashSet<>();

  /**
   * The slots that wait for an existing worker: to end its warm-up, to become idle, or to free a
   * debugger's port. They need no capacity, so they hold back no other worker's start.
   */
  private final Map<Runnable, WorkerConfig> workerWaiters = new LinkedHashMap<>();

  final WarmTargets warmTargets;

  /** For each requested prestart, the last definition of the worker that it is to replace. */
  private final ArrayDeque<BoundDefinition> prestartRequests = new ArrayDeque<>();

  private long prestartRequestedAtMillis;
  private final List<PendingDrop> pendingDrops = new ArrayList<>();

  WorkerPool(SlotContext context, int slotCount) {
    this.context = context;
    this.slotCount = slotCount;
    this.warmTargets = new WarmTargets(context);
  }

  private boolean isFull() {
    return workers.size() >= Protocol.MAX_WORKERS_PER_SLOT * slotCount;
  }

  /** Returns a worker, which may still be starting; or null, and {@code onCapacity} runs later. */
  @Nullable Worker acquireWorker(BoundDefinition definition, Runnable onCapacity) {
    warmTargets.recordExpectedDefinition(definition);
    Worker best = null;
    Worker mistuned = null;
    for (Worker worker : idleWorkers) {
      if (!worker.config.equals(definition.workerConfig()) || isWarmingUp(worker)) {
        continue;
      }
      if (!worker.tuning.isTunedFor(definition)) {
        mistuned = worker;
      } else if (best == null || worker.initialised) {
        best = worker; // The most recently used, for its JIT state, or else the oldest prestarted.
      }
    }
    if (best != null) {
      idleWorkers.remove(best);
      return best;
    }
    if (mistuned != null) {
      mistuned.tuning.recordReplacement();
      retireWorker(mistuned);
    }
    Worker portHolder = findDebugPortHolder(definition.workerConfig());
    if (portHolder != null) {
      workerWaiters.put(onCapacity, definition.workerConfig());
      if (idleWorkers.contains(portHolder)) {
        retireWorker(portHolder);
      }
      return null;
    }
    if (warmTargets.usesWarmUp(definition.workerConfig())) {
      if (tryAwaitWarmUp(definition, onCapacity)) {
        return null;
      }
    } else if (!isFull()) {
      return startWorker(definition, List.of());
    }
    capacityWaiters.add(onCapacity);
    if (countWorkers(Worker::isRetired) < capacityWaiters.size() && !idleWorkers.isEmpty()) {
      retireWorker(
          Collections.min(
              idleWorkers,
              Comparator.comparing(WorkerPool::isWarmingUp).thenComparing(this::isKeptWarm)));
    }
    return null;
  }

  /**
   * Makes a slot wait for a worker that warms up, and starts one if each has a waiter. The slot
   * does not take that worker yet, so it can take another that is ready sooner, and a task that
   * times out meanwhile kills no worker. Returns false if the pool has no capacity for the worker.
   */
  private boolean tryAwaitWarmUp(BoundDefinition definition, Runnable onCapacity) {
    WorkerConfig config = definition.workerConfig();
    workerWaiters.remove(onCapacity);
    long warmingCount = countWorkers(worker -> worker.config.equals(config) && isWarmingUp(worker));
    if (warmingCount <= Collections.frequency(workerWaiters.values(), config)) {
      if (isFull()) {
        return false;
      }
      prestartWorker(definition, /* warmUp= */ true);
    }
    workerWaiters.put(onCapacity, config);
    return true;
  }

  /**
   * Returns the worker, perhaps an exiting one, that has the port on which {@code config} listens.
   */
  private @Nullable Worker findDebugPortHolder(WorkerConfig config) {
    int port = config.debug.port();
    return port == 0
        ? null
        : workers.stream()
            .filter(worker -> worker.config.debug.port() == port)
            .findFirst()
            .orElse(null);
  }

  private long countWorkers(Predicate<Worker> filter) {
    return workers.stream().filter(filter).count();
  }

  private long countPrestartRequests(WorkerConfig config) {
    return prestartRequests.stream()
        .filter(request -> request.workerConfig().equals(config))
        .count();
  }

  private static boolean isWarmingUp(Worker worker) {
    return worker.isInPhase(WarmUp.Phase.INITIALISING) && !worker.isRetired();
  }

  /** Counts the workers, busy or idle, that will be able to take another task. */
  private long countReusableWorkers(WorkerConfig config) {
    return countWorkers(
        worker ->
            worker.config.equals(config) && !worker.isRetired() && worker.remainingTaskCount > 0);
  }

  /** Whether the worker would be replaced if it were retired. */
  private boolean isKeptWarm(Worker worker) {
    WarmTargets.Target target = warmTargets.findTarget(worker.config);
    return target != null && countReusableWorkers(worker.config) <= target.workerCount;
  }

  /** Whether no slot has the worker or waits for it. */
  boolean isUnclaimed(Worker worker) {
    return idleWorkers.contains(worker) && !workerWaiters.containsValue(worker.config);
  }

  void onWorkerWarm(Worker worker) {
    warmTargets.recordSuccess(worker.config);
    worker.idleSinceMillis = context.clock().getMillis();
    distributeCapacity();
  }

  /** Waiting slots come first, and only a worker that has long been idle is evicted. */
  private void startMissingWarmWorkers(long now) {
    for (WarmTargets.Target target : warmTargets.listStartableTargets(now)) {
      WorkerConfig config = target.getConfig();
      for (Worker worker : idleWorkers) {
        if (worker.config.equals(config) && !worker.initialised && worker.warmUp == null) {
          worker.beginWarmUp(); // It was prestarted during a backoff, or before the target was set.
        }
      }
      while (capacityWaiters.isEmpty()
          && mayHaveIdleWorkers(config)
          && countReusableWorkers(config) + countPrestartRequests(config) < target.workerCount) {
        if (isFull()) {
          evictLongIdleWorker(now);
          return;
        }
        prestartWorker(target.expectedDefinition, /* warmUp= */ true);
      }
    }
  }

  private void evictLongIdleWorker(long now) {
    if (countWorkers(Worker::isRetired) == 0) {
      idleWorkers.stream()
          .filter(worker -> now - worker.idleSinceMillis >= EVICTION_IDLE_MILLIS)
          .filter(worker -> !isWarmingUp(worker) && !isKeptWarm(worker))
          .findFirst()
          .ifPresent(this::retireWorker);
    }
  }

  private Worker startWorker(BoundDefinition definition, List<Frame> preloadFrames) {
    Worker worker = new Worker(context, this, definition.workerConfig());
    worker.tuning.setExpectedDefinition(definition);
    workers.add(worker);
    worker.process.start(preloadFrames);
    return worker;
  }

  void releaseWorker(Worker worker) {
    long now = context.clock().getMillis();
    worker.assignment = null;
    if (worker.remainingTaskCount == 0
        || !mayHaveIdleWorkers(worker.config)
        || worker.exceedsAgeOrMemoryLimit(now)) {
      retireWorker(worker);
    } else {
      worker.idleSinceMillis = now;
      idleWorkers.add(worker);
      distributeCapacity();
    }
  }

  private boolean mayHaveIdleWorkers(WorkerConfig config) {
    return !config.needsDedicatedWorker()
        && (pendingDrops.isEmpty()
            || pendingDrops.stream().noneMatch(drop -> drop.session().equals(config.session)));
  }

  void retireWorker(Worker worker) {
    idleWorkers.remove(worker);
    worker.assignment = null;
    worker.retire();
  }

  /** A worker has been sent its last task, so its replacement can start while that task runs. */
  void requestPrestartedWorker(BoundDefinition lastDefinition) {
    WorkerConfig config = lastDefinition.workerConfig();
    long availableCount =
        idleWorkers.stream().filter(worker -> worker.config.equals(config)).count()
            + countPrestartRequests(config);
    if (mayHaveIdleWorkers(config)
        && availableCount < slotCount
        && config.allowsPrestart()
        && prestartRequests.size() < slotCount) {
      if (prestartRequests.isEmpty()) {
        prestartRequestedAtMillis = context.clock().getMillis();
      }
      prestartRequests.add(lastDefinition);
    }
  }

  /** The worker loads the classes that its first task probably needs, unless init comes first. */
  private void prestartWorker(BoundDefinition lastDefinition, boolean warmUp) {
    ByteString function = lastDefinition.definition().getFunction();
    byte[] preloadedFunction =
        function.size() <= MAX_PRELOADED_FUNCTION_BYTES ? function.toByteArray() : new byte[0];
    List<Frame> preloadFrames =
        lastDefinition.workerConfig().profile.hasInit()
            ? List.of()
            : List.of(new Frame(Frame.Type.PRELOAD, 0, preloadedFunction));
    Worker worker = startWorker(lastDefinition, preloadFrames);
    if (warmUp) {
      worker.beginWarmUp();
    }
    worker.idleSinceMillis = context.clock().getMillis();
    idleWorkers.add(worker);
  }

  /** Workers with {@code config} fail to start, so prestarting them would be a crash loop. */
  void cancelPrestarts(WorkerConfig config) {
    prestartRequests.removeIf(request -> request.workerConfig().equals(config));
  }

  void removeWorker(Worker worker) {
    workers.remove(worker);
    idleWorkers.remove(worker);
  }

  /**
   * Gives free capacity to the waiting slots and then to prestarts, and confirms the drop of each
   * session that has no worker left.
   */
  void distributeCapacity() {
    if (!capacityWaiters.isEmpty() || !workerWaiters.isEmpty()) {
      Set<Runnable> waiters = new LinkedHashSet<>(workerWaiters.keySet());
      waiters.addAll(capacityWaiters);
      workerWaiters.clear();
      capacityWaiters.clear();
      waiters.forEach(Runnable::run);
    }
    while (capacityWaiters.isEmpty() && !prestartRequests.isEmpty() && !isFull()) {
      BoundDefinition definition = prestartRequests.remove();
      prestartWorker(definition, warmTargets.usesWarmUp(definition.workerConfig()));
    }
    for (PendingDrop drop : List.copyOf(pendingDrops)) {
      if (listWorkers(drop.session()).isEmpty()) {
        pendingDrops.remove(drop);
        drop.onDropped().run();
      }
    }
  }

  List<Worker> listWorkers(AgentSession session) {
    return workers.stream().filter(worker -> worker.config.session.equals(session)).toList();
  }

  void dropSession(AgentSession session, Runnable onDropped) {
    prestartRequests.removeIf(request -> request.workerConfig().session.equals(session));
    warmTargets.removeTarget(session);
    pendingDrops.add(new PendingDrop(session, onDropped));
    listWorkers(session).stream().filter(idleWorkers::contains).forEach(this::retireWorker);
    distributeCapacity();
  }

  /** Retires every idle worker, and returns whether all workers have exited. */
  public boolean shutDownWorkers() {
    prestartRequests.clear();
    warmTargets.clear();
    List.copyOf(idleWorkers).forEach(this::retireWorker);
    return workers.isEmpty();
  }

  /** The names of the jars on any worker's class path. */
  public Set<String> listJarsInUse() {
    return workers.stream()
        .flatMap(worker -> worker.config.profile.getCodeList().stream())
        .collect(Collectors.toSet());
  }

  void tick(long now, long unpausedNow) {
    if (!prestartRequests.isEmpty() && now - prestartRequestedAtMillis >= PRESTART_DELAY_MILLIS) {
      distributeCapacity();
    }
    for (Worker worker : workers) {
      worker.tick(now, unpausedNow);
      if (idleWorkers.contains(worker) && !isWarmingUp(worker) && hasExpired(worker, now)) {
        retireWorker(worker);
      }
    }
    startMissingWarmWorkers(now);
  }

  private boolean hasExpired(Worker idleWorker, long now) {
    WorkerConfig config = idleWorker.config;
    return (now - idleWorker.idleSinceMillis >= config.getMaxIdleMillis()
            && !isKeptWarm(idleWorker))
        || (config.profile.getMaxAgeMillis() > 0 && idleWorker.exceedsAgeOrMemoryLimit(now));
  }
}
