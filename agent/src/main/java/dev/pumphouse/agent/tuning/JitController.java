package dev.pumphouse.agent.tuning;

import dev.pumphouse.agent.core.BoundDefinition;
import dev.pumphouse.agent.core.WorkerConfig;
import dev.pumphouse.agent.tuning.CodeProfile.FunctionProfile;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.JitChoice;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.worker.pipe.Frame;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Measures one worker's compilers, revises its function's {@link JitPolicy}, and tells when the
 * worker no longer fits that policy. The worker's reader thread calls {@link #measureFrames}, and
 * the other methods never block.
 */
final class JitController {
  /** C1 alone has a default code cache of 48 MiB, and a JVM whose cache is full stops compiling. */
  static final List<String> C1_OPTIONS =
      List.of("-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=240m");

  private static final long MEASUREMENT_INTERVAL_MILLIS = 250;
  private static final long SAMPLE_INTERVAL_MILLIS = 100;

  private record ResolvedDefinition(BoundDefinition definition, FunctionProfile function) {}

  final JitChoice choice;
  private final WorkerConfig config;
  private final CodeProfile code;
  private final boolean c1Only;
  private final boolean remeasuring;

  private volatile @Nullable ResolvedDefinition lastResolved;
  private volatile @Nullable FunctionProfile functionToMove;
  private volatile boolean samplePending;
  private long sampledAtMillis = Threads.getMonotonicMillis();

  // Used only by the reader thread.
  private final CpuUsageReader usageReader = new CpuUsageReader();
  private final JitMeter meter;
  private @Nullable FunctionProfile measuredFunction;
  private long measuredAtMillis;
  private long taskCount;

  /** If {@code remeasuring}, the worker gets both compilers, to show whether C1 is still better. */
  JitController(
      WorkerConfig config, CodeProfile code, FunctionProfile function, boolean remeasuring) {
    this.config = config;
    this.code = code;
    this.remeasuring = remeasuring;
    choice = remeasuring ? JitChoice.JIT_CHOICE_TIERED : chooseCompilers(function);
    c1Only = choice == JitChoice.JIT_CHOICE_C1_ONLY;
    meter = new JitMeter(c1Only);
    measuredFunction = function;
  }

  private JitChoice chooseCompilers(FunctionProfile function) {
    return function.policy.chooseCompilers(config.session.id, Threads.getMonotonicMillis());
  }

  @SuppressWarnings("ReferenceEquality") // Comparing a function's bytes would cost each task.
  private FunctionProfile getFunction(BoundDefinition definition) {
    ResolvedDefinition resolved = lastResolved;
    if (resolved == null || resolved.definition() != definition) {
      resolved = new ResolvedDefinition(definition, code.getFunction(definition.definition()));
      lastResolved = resolved;
    }
    return resolved.function();
  }

  /** A function that has not been measured may be a hot loop, so it never runs on C1 alone. */
  boolean isTunedFor(BoundDefinition definition, boolean hasRunTasks) {
    if (c1Only) {
      return getFunction(definition).policy.isC1Preferred();
    }
    boolean worthReplacing =
        hasRunTasks
            ? functionToMove != null && getFunction(definition).equals(functionToMove)
            : !remeasuring;
    return !worthReplacing
        || chooseCompilers(getFunction(definition)) != JitChoice.JIT_CHOICE_C1_ONLY;
  }

  /** A session that alternates functions would otherwise replace its warm workers each time. */
  void recordReplacement(BoundDefinition lastDefinition) {
    if (c1Only) {
      getFunction(lastDefinition).policy.pinTiered(config.session.id, Threads.getMonotonicMillis());
    }
  }

  boolean beginSample() {
    long now = Threads.getMonotonicMillis();
    if (!c1Only || samplePending || now - sampledAtMillis < SAMPLE_INTERVAL_MILLIS) {
      return false;
    }
    sampledAtMillis = now;
    samplePending = true;
    return true;
  }

  /** {@code firstTaskAtMillis} is when the worker was sent its first task. */
  void measureFrames(
      List<Frame> frames, ProcessHandle jvm, BoundDefinition definition, long firstTaskAtMillis)
      throws IOException {
    long earlierTaskCount = taskCount;
    boolean lastTask = false;
    for (Frame frame : frames) {
      if (frame.type() == Frame.Type.RESULT) {
        taskCount++;
        lastTask = frame.isLastResult();
      } else if (frame.type() == Frame.Type.SAMPLED) {
        samplePending = false;
        FunctionProfile function = getFunction(definition);
        if (frame.getPart(0).length > 0 && function.policy.addSample(frame.getText(0))) {
          applyVerdict(JitMeter.Verdict.REPLACE_WITH_TIERED, function);
        }
      }
    }
    // All scripts share one function, so one script's measurement says nothing of the next.
    if (taskCount == earlierTaskCount || definition.definition().getKind() != Kind.KIND_JAVA) {
      return;
    }
    long now = Threads.getMonotonicMillis();
    if (now - Math.max(firstTaskAtMillis, lastTask ? 0 : measuredAtMillis)
        >= MEASUREMENT_INTERVAL_MILLIS) {
      measuredAtMillis = now;
      measureUsage(jvm, getFunction(definition), lastTask);
    }
  }

  private void measureUsage(ProcessHandle jvm, FunctionProfile function, boolean lastTask)
      throws IOException {
    CpuUsage usage = usageReader.readUsage(jvm).orElse(null);
    if (usage == null) {
      return;
    }
    if (function.equals(measuredFunction)) {
      long backlogCount =
          Math.min(config.backlogPerSlot, config.getMaxTasksPerWorker() - taskCount);
      applyVerdict(meter.judgeUsage(usage, taskCount, backlogCount, lastTask), function);
    } else {
      measuredFunction = function;
      meter.restartAt(usage, taskCount);
    }
  }

  private void applyVerdict(JitMeter.Verdict verdict, FunctionProfile function) throws IOException {
    long now = Threads.getMonotonicMillis();
    switch (verdict) {
      case NONE -> {
        return;
      }
      case PREFER_C1, REPLACE_WITH_C1 -> function.policy.preferC1(config.session.id, now);
      case PREFER_TIERED -> function.policy.preferTiered();
      case REPLACE_WITH_TIERED -> {
        function.policy.pinTiered(config.session.id, now);
        function.policy.preferTiered();
      }
    }
    functionToMove = verdict == JitMeter.Verdict.REPLACE_WITH_C1 ? function : null;
    function.savePolicy();
  }
}
