package dev.pumphouse.client;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.client.internal.ArgumentChecks;
import dev.pumphouse.common.protocol.Builds;
import dev.pumphouse.common.protocol.NameValidator;
import dev.pumphouse.common.util.ByteText;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.ScheduleSpec;
import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.task.Action;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.function.FunctionEncoder.FunctionKind;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A task that the coordinator runs periodically, with no client connected. Each run is called a
 * pass, and two passes never overlap. Immutable: each method returns a changed copy.
 *
 * <pre>{@code
 * house.schedules().add(Schedule.every("outbox", Duration.ofMinutes(1)).command(Command.of("bin/drain")));
 * }</pre>
 */
public final class Schedule {
  private final ScheduleSpec spec;
  private final @Nullable Function<ValueTypes, EncodedTask> encoder;
  private final TaskOptions options;

  private Schedule(
      ScheduleSpec.Builder spec,
      @Nullable Function<ValueTypes, EncodedTask> encoder,
      TaskOptions options) {
    this.spec = spec.build();
    this.encoder = encoder;
    this.options = options;
  }

  /** Due one period after it is added, and every period from then on. */
  public static Schedule every(String name, Duration period) {
    return createNamed(
        name,
        ScheduleSpec.newBuilder()
            .setEveryMillis(ArgumentChecks.toPositiveMillis("the period", period)));
  }

  /** Due when the crontab expression says, such as "30 2 * * MON-FRI" or "@daily". */
  public static Schedule cron(String name, String expression, ZoneId zone) {
    return createNamed(name, ScheduleSpec.newBuilder().setCron(expression).setZone(zone.getId()));
  }

  private static Schedule createNamed(String name, ScheduleSpec.Builder spec) {
    return new Schedule(
        spec.setName(NameValidator.checkName("the schedule's name", name)),
        null,
        TaskOptions.defaults());
  }

  public Schedule command(Command command) {
    return withTask(command.encodeTask());
  }

  /** The script and the application's code are stored with the schedule. */
  public Schedule script(String source) {
    return withTask(EncodedTask.ofScript(source, "script"));
  }

  /**
   * The task and the application's code are stored with the schedule. It can call no handlers. What
   * it captures is encoded by {@link Schedules#add}, with that session's codecs.
   */
  public Schedule task(Action task) {
    requireNonNull(task);
    return new Schedule(
        spec.toBuilder(),
        types -> EncodedTask.ofJava(task, FunctionKind.ACTION, types).orThrow(),
        options);
  }

  private Schedule withTask(EncodedTask task) {
    EncodedTask checked = task.orThrow();
    return new Schedule(spec.toBuilder(), types -> checked, options);
  }

  /**
   * From the due time until the pass has ended, kill grace included. It must be shorter than the
   * period. By default it is the period less a tenth, or less 5 s if that is longer.
   */
  public Schedule timeout(Duration timeout) {
    return withSpec(
        spec.toBuilder().setTimeoutMillis(ArgumentChecks.toPositiveMillis("the timeout", timeout)));
  }

  /** Delays each pass by up to this long, at random. By default passes start at their due time. */
  public Schedule jitter(Duration jitter) {
    return withSpec(
        spec.toBuilder().setJitterMillis(ArgumentChecks.toNonNegativeMillis("the jitter", jitter)));
  }

  /** Runs no catch-up pass after the coordinator was down. */
  public Schedule skipCatchUp() {
    return withSpec(spec.toBuilder().setSkipCatchUp(true));
  }

  /**
   * Runs after each pass that does not complete, with PUMPHOUSE_SCHEDULE, PUMPHOUSE_FAILED_TASK,
   * PUMPHOUSE_STATE and PUMPHOUSE_ERROR in its environment.
   */
  public Schedule onFailure(Command command) {
    return withSpec(spec.toBuilder().setOnFailure(command.spec));
  }

  /** Labels, priority, retries and the stall timeout of each pass. */
  public Schedule options(TaskOptions passOptions) {
    if (passOptions.settings.attributes().getSerializedSize() > 0) {
      throw new IllegalArgumentException(
          "a pass has the schedule's name and exclusion key, so it takes no name, idempotency key"
              + " or exclusion key, and has its own due time, so it takes no delay or deadline");
    }
    return new Schedule(spec.toBuilder(), encoder, passOptions);
  }

  /**
   * The working directory of each pass, on the agent's host. Symbolic links are resolved for each
   * pass.
   */
  public Schedule directory(Path directory) {
    return withSpec(
        spec.toBuilder()
            .setProfile(spec.getProfile().toBuilder().setDirectory(ByteText.toWire(directory))));
  }

  /**
   * For a script or task: jars and class directories on the agent's host, used in place of the
   * application's code. They may be relative to the working directory, or end in "/*". Each pass
   * resolves them again.
   */
  public Schedule agentClassPath(String... entries) {
    return withSpec(
        spec.toBuilder()
            .setProfile(spec.getProfile().toBuilder().addAllAgentClassPath(List.of(entries))));
  }

  private Schedule withSpec(ScheduleSpec.Builder changed) {
    return new Schedule(changed, encoder, options);
  }

  /** Passes start their workers as {@code sessionProfile}'s do. */
  ScheduleSpec toSpec(WorkerProfile sessionProfile, ValueTypes types) {
    if (encoder == null) {
      throw new IllegalArgumentException(
          "schedule \""
              + spec.getName()
              + "\" has nothing to run: give it a command, a script or a task");
    }
    EncodedTask encoded = encoder.apply(types);
    WorkerProfile scheduleProfile = spec.getProfile();
    WorkerProfile.Builder profile =
        sessionProfile.toBuilder()
            .clearMaxTasksPerWorker()
            .clearMinWarmWorkers()
            .mergeFrom(scheduleProfile);
    if (encoded.kind() == Kind.KIND_COMMAND || scheduleProfile.getAgentClassPathCount() > 0) {
      profile.clearCode().clearCodeEntries().clearRootModules().clearBuildLabel();
    }
    return spec.toBuilder()
        .setDefinition(
            encoded
                .toDefinition(options.settings.options(), Builds.getBuildName(profile.build()))
                .setName(
                    encoded.taskName().isEmpty() ? encoded.definitionName() : encoded.taskName()))
        .setArgument(encoded.argument())
        .setProfile(profile)
        .build();
  }
}
