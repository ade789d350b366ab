package dev.pumphouse.embedded.simulation;

import com.google.protobuf.ByteString;
import dev.pumphouse.common.protocol.OutcomeBatchBuilder;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.proto.Assigned;
import dev.pumphouse.proto.Call;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Change;
import dev.pumphouse.proto.Commit;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.Submit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Observes every node, and throws {@link AssertionError} as soon as an invariant is violated. */
final class InvariantChecker {
  private record LiveAttempt(Job job, String task, SimulatedAgent agent) {}

  /** Simulation times. A job with no deadline has {@link Long#MAX_VALUE}. */
  private record Timing(long delayEndMillis, long deadlineMillis) {}

  private final Simulation simulation;
  private final Map<Job, Timing> timings = new HashMap<>();
  private final Map<String, Long> deadlinesByTask = new HashMap<>();
  private final Map<String, Job> jobs = new HashMap<>();
  private final Set<Long> namedSessions = new HashSet<>();
  private final Set<Long> closedSessions = new HashSet<>();

  /** The keyed tasks that may be stored, and may run, again. */
  private final Set<String> evictedKeys = new HashSet<>();

  private final Map<Job, String> storedTasks = new HashMap<>();
  private final Map<String, State> outcomes = new HashMap<>();
  private final Set<String> liveTasks = new LinkedHashSet<>();
  private final Set<String> undeliveredTasks = new LinkedHashSet<>();
  private final Set<String> keyedResultBlobs = new HashSet<>();
  private final Map<String, Integer> startCounts = new HashMap<>();
  private final Set<String> succeededTasks = new HashSet<>();
  private final Map<SimulatedAttempt, LiveAttempt> liveAttempts = new LinkedHashMap<>();
  private final Set<List<Object>> handledCalls = new HashSet<>();

  private final Map<String, Job> jobsByTask = new HashMap<>();

  /** The attempts that the store has assigned, in order, each as its id and its task. */
  private final List<List<Object>> assignedAttempts = new ArrayList<>();

  /** The attempts that a restore has removed from the store, and that may overlap any other. */
  private final Set<List<Object>> forgottenAttempts = new HashSet<>();

  InvariantChecker(Simulation simulation) {
    this.simulation = simulation;
  }

  /**
   * Registers {@code job}, unless its name is in use. Returns the job registered under that name.
   */
  Job addJob(Job job) {
    return jobs.computeIfAbsent(job.name(), name -> job);
  }

  Job addScheduleJob(String schedule) {
    return addJob(
        new Job("run of " + schedule, simulation.random.nextInt(2500), 0, 0, schedule, 1));
  }

  void onTimedSubmit(Job job, long delayMillis, long deadlineMillis) {
    timings.put(
        job,
        new Timing(
            simulation.now + delayMillis,
            deadlineMillis == 0 ? Long.MAX_VALUE : simulation.now + deadlineMillis));
  }

  String createJobName() {
    return "job " + jobs.size();
  }

  /** Returns null for a schedule's on-failure command. */
  Job findJob(ByteString argument) {
    return jobs.get(argument.toStringUtf8());
  }

  /** Returns an action that makes the checker expect the store of this moment again. */
  Runnable takeBackup() {
    Set<Long> namedSessionsCopy = Set.copyOf(namedSessions);
    Set<Long> closedSessionsCopy = Set.copyOf(closedSessions);
    Set<String> evictedKeysCopy = Set.copyOf(evictedKeys);
    Map<Job, String> storedTasksCopy = Map.copyOf(storedTasks);
    Map<String, State> outcomesCopy = Map.copyOf(outcomes);
    List<String> liveTasksCopy = List.copyOf(liveTasks);
    Set<String> undeliveredTasksCopy = Set.copyOf(undeliveredTasks);
    int attemptCount = assignedAttempts.size();
    return () -> {
      namedSessions.retainAll(namedSessionsCopy);
      closedSessions.retainAll(closedSessionsCopy);
      evictedKeys.clear();
      evictedKeys.addAll(evictedKeysCopy);
      storedTasks.clear();
      storedTasks.putAll(storedTasksCopy);
      outcomes.clear();
      outcomes.putAll(outcomesCopy);
      liveTasks.clear();
      liveTasks.addAll(liveTasksCopy);
      undeliveredTasks.retainAll(undeliveredTasksCopy);
      List<List<Object>> forgotten =
          assignedAttempts.subList(attemptCount, assignedAttempts.size());
      forgottenAttempts.addAll(forgotten);
      forgotten.clear();
      startCounts.clear();
    };
  }

  void onCommitStored(Commit commit) {
    for (Change change : commit.getChangesList()) {
      Assigned assigned = change.getAssigned();
      for (int index = 0; index < assigned.getTasksCount(); index++) {
        assignedAttempts.add(
            List.of(
                assigned.getFirstAttemptId() + index,
                Protocol.formatTaskId(change.getSession(), assigned.getTasks(index))));
      }
      if (!change.getAttached().getSessionName().isEmpty()) {
        namedSessions.add(change.getSession());
      }
      if (change.getAcknowledged().getForget()) {
        change
            .getAcknowledged()
            .getTasksList()
            .forEach(task -> onOutcomeForgotten(change.getSession(), task));
      }
      if (change.getLeavesHistory()) {
        simulation.recordCoverage(Simulation.CoverageEvent.HISTORY_EVICTED);
      } else if (change.hasLogged()
          && outcomes.containsKey(Protocol.formatTaskId(change.getSession(), change.getTask()))) {
        simulation.recordCoverage(Simulation.CoverageEvent.LOG_DROPPED);
      }
      if (change.getClosed()) {
        closedSessions.add(change.getSession());
      }
      for (int index = 0; index < change.getSubmitted().getArgumentsCount(); index++) {
        onTaskSubmitted(change.getSession(), change.getSubmitted(), index);
      }
      assertInvariant(
          Stream.of(
                  change.getEnded().getShared().getFailure(),
                  change.getRequeued().getSpent().getFailure())
              // A deadline's error may name the quarantine that the task waited for.
              .filter(failure -> failure.getCause() != Cause.CAUSE_TIMEOUT)
              .map(Failure::getMessage)
              .noneMatch(message -> message.contains(SimulatedHost.DISK_FULL_MESSAGE)),
          change,
          "spends an attempt on a host's failure");
      OutcomeBatchBuilder.forEach(
          change.getEnded(),
          (task, outcome) ->
              onTaskEnded(Protocol.formatTaskId(change.getSession(), task), outcome.getState()));
    }
  }

  private void onOutcomeForgotten(long session, long number) {
    if (number < 0 && !closedSessions.contains(session)) {
      simulation.recordCoverage(Simulation.CoverageEvent.KEY_EVICTED);
      evictedKeys.add(Protocol.formatTaskId(session, number));
    }
  }

  private void onTaskSubmitted(long session, Submit submit, int index) {
    String task = Protocol.formatTaskId(session, submit.getTask() + index);
    Job job = findJob(submit.getArguments(index));
    if (timings.containsKey(job)) {
      deadlinesByTask.put(task, timings.get(job).deadlineMillis());
    }
    if (evictedKeys.remove(task)) {
      storedTasks.remove(job);
      outcomes.remove(task);
      startCounts.remove(task);
      succeededTasks.remove(task);
    }
    if (job != null && !job.isScheduleRun()) {
      String earlier = storedTasks.put(job, task);
      // A batch runs an input again only after its earlier task has ended without completing.
      boolean isRerun =
          job.isBatchInput()
              && outcomes.getOrDefault(earlier, State.STATE_COMPLETED) != State.STATE_COMPLETED;
      // A restore resets a batch's checkpoint, and can give a keyed job's session id to another.
      boolean mayRepeat =
          simulation.restoreCount > 0 && (job.isBatchInput() || submit.getTask() < 0);
      assertInvariant(earlier == null || isRerun || mayRepeat, job, "became two tasks");
      jobsByTask.put(task, job);
      if (isRerun) {
        simulation.recordCoverage(Simulation.CoverageEvent.BATCH_INPUT_RERUN);
      }
    }
    assertInvariant(!outcomes.containsKey(task) && liveTasks.add(task), task, "was stored twice");
    if (namedSessions.contains(session)) {
      undeliveredTasks.add(task);
    }
    if (!submit.getAttributes().getIdempotencyKey().isEmpty()) {
      keyedResultBlobs.add(Protocol.getResultBlobName(session, submit.getTask()));
    }
  }

  private void onTaskEnded(String task, State state) {
    assertInvariant(
        outcomes.put(task, state) == null && liveTasks.remove(task), task, "has two outcomes");
    assertInvariant(
        state != State.STATE_COMPLETED || succeededTasks.contains(task),
        task,
        "completed without a successful attempt");
    if (state == State.STATE_TIMED_OUT && deadlinesByTask.containsKey(task)) {
      assertInvariant(
          simulation.now >= deadlinesByTask.get(task), task, "timed out before its deadline");
      simulation.recordCoverage(Simulation.CoverageEvent.TIMED_OUT);
    }
    switch (state) {
      case STATE_COMPLETED -> simulation.recordCoverage(Simulation.CoverageEvent.COMPLETED);
      case STATE_CANCELLED -> simulation.recordCoverage(Simulation.CoverageEvent.CANCELLED);
      case STATE_KILLED -> simulation.recordCoverage(Simulation.CoverageEvent.KILLED);
      case STATE_LOST -> simulation.recordCoverage(Simulation.CoverageEvent.LOST);
      default -> {}
    }
  }

  void onSubmitAcknowledged(Job job) {
    assertInvariant(storedTasks.containsKey(job), job, "was acknowledged, but is not stored");
  }

  void onOutcomeDelivered(String task, State state, ByteString value) {
    assertInvariant(
        outcomes.get(task) == state, task, "was delivered as " + state + ", which is not stored");
    if (state == State.STATE_COMPLETED) {
      Job job = jobsByTask.get(task);
      assertInvariant(job != null && job.toResult().equals(value), task, "has the wrong result");
    }
    undeliveredTasks.remove(task);
  }

  /** The outcome came from a coordinator whose store has since been replaced. */
  void onStaleOutcomeDelivered(String task) {
    undeliveredTasks.remove(task);
  }

  void onAttemptStarted(SimulatedAttempt attempt, SimulatedAgent agent) {
    String task = attempt.taskId;
    Job job = attempt.job;
    if (isForgotten(attempt)) {
      liveAttempts.put(attempt, new LiveAttempt(job, task, agent));
      return;
    }
    if (timings.containsKey(job)) {
      assertInvariant(
          simulation.now >= timings.get(job).delayEndMillis(), task, "started during its delay");
      simulation.recordCoverage(Simulation.CoverageEvent.DELAY_ENDED);
    }
    int count = startCounts.merge(task, 1, Integer::sum);
    assertInvariant(
        count <= attempt.number, task, "started " + count + " times by attempt " + attempt.number);
    assertInvariant(
        job.isScheduleRun() || count <= job.attempts(), task, "exceeded its maximum attempt count");
    List<LiveAttempt> others =
        liveAttempts.keySet().stream()
            .filter(other -> !isForgotten(other))
            .map(liveAttempts::get)
            .filter(other -> !other.agent().isFrozen())
            .toList();
    assertInvariant(
        others.stream().noneMatch(other -> other.task().equals(task)),
        task,
        "has two live attempts");
    assertInvariant(
        job.exclusionKey().isEmpty()
            || others.stream()
                    .filter(other -> other.job().exclusionKey().equals(job.exclusionKey()))
                    .count()
                < job.exclusionLimit(),
        job,
        "started while its exclusion key was at its limit");
    liveAttempts.put(attempt, new LiveAttempt(job, task, agent));
    if (count > 1) {
      simulation.recordCoverage(Simulation.CoverageEvent.RETRY);
    }
    if (job.isScheduleRun()) {
      simulation.recordCoverage(Simulation.CoverageEvent.SCHEDULE_RUN);
    }
  }

  private boolean isForgotten(SimulatedAttempt attempt) {
    return forgottenAttempts.contains(List.<Object>of(attempt.id, attempt.taskId));
  }

  void onAttemptStopped(SimulatedAttempt attempt, boolean success) {
    LiveAttempt stopped = liveAttempts.remove(attempt);
    if (success) {
      succeededTasks.add(stopped.task());
    }
  }

  void onAgentDied(SimulatedAgent agent) {
    liveAttempts.values().removeIf(attempt -> attempt.agent().equals(agent));
  }

  /** After a restore, a call is handled once only within each {@code scope}. */
  void onCallHandled(Call call, List<Object> scope) {
    List<Object> id =
        List.of(
            call.getAttemptId(),
            call.getNumber(),
            simulation.restoreCount == 0 ? List.of() : scope);
    assertInvariant(handledCalls.add(id), id, "is a call whose handler ran twice");
    simulation.recordCoverage(Simulation.CoverageEvent.CALL_HANDLED);
  }

  boolean isResultOfKeyedTask(String blob) {
    return keyedResultBlobs.contains(blob);
  }

  /** Returns the live tasks or, if none is live, the tasks whose outcome a named session awaits. */
  Set<String> getUnfinishedTasks() {
    return liveTasks.isEmpty() ? undeliveredTasks : liveTasks;
  }

  private static void assertInvariant(boolean holds, Object subject, String violation) {
    if (!holds) {
      throw new AssertionError(subject + " " + violation);
    }
  }
}
