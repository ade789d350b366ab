package dev.pumphouse.spring;

import dev.pumphouse.client.InitPolicy;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.Retry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code pumphouse.*} properties. Most have the name and the default of a method of {@link
 * PumphouseBuilder}.
 *
 * @param enabled Whether to create the Pumphouse bean.
 * @param inProcess Whether tasks run on threads of this JVM, for tests. It overrides the ticket.
 * @param ticket Client ticket (credentials file) of the cluster to connect to. Without one, the
 *     cluster is embedded.
 * @param addresses Addresses of the coordinator, as HOST:PORT, in place of those in the ticket.
 * @param connectTimeout How long to try to connect at start-up. The default is 10 s.
 * @param shutdownTimeout How long shutdown waits for the session's tasks.
 * @param session Name by which the session outlives the application. By default it is anonymous.
 * @param waitForSession How long start-up waits for another client to leave the named session. By
 *     default it fails at once.
 * @param buildLabel What listings call this build. The default is a digest of its jars.
 * @param explicitAcknowledgement Whether a named session keeps each outcome until it is
 *     acknowledged.
 * @param dataFolder Directory of an embedded cluster's journal. By default nothing is stored.
 * @param agentLabels Labels of an embedded cluster's agent, which tasks can require.
 * @param maxWorkers How many tasks run at a time. The default is every slot, and embedded, one for
 *     each core.
 * @param minWarmWorkers How many initialised workers are kept ready. The default is 0.
 * @param maxTasksPerWorker How many tasks one worker runs. The default is 1, a fresh JVM for each.
 * @param maxPendingTasks How many tasks may be live or unread before a submit waits. The default is
 *     2,000,000.
 * @param keepCompletedTasks How many tasks stay in the task table after they were read. The default
 *     is 200.
 * @param defaultTimeout Timeout of each attempt of a task that has none. By default there is none.
 * @param stallTimeout How long an attempt may report no progress. By default there is no limit.
 * @param retryAttempts Attempts in all for a task with no retries of its own. The default is 1.
 * @param callTimeout How long a task's call waits for its handler to start. The default is 30 s.
 * @param forwardLogs Whether the log events of tasks go to the application's loggers.
 * @param tracing Whether attempts get spans, if the application has an OpenTelemetry bean.
 * @param harmlessExceptions Exceptions after which a worker may be reused.
 * @param initFailurePolicy What happens when a worker's init fails. The default is abort.
 * @param workerStartTimeout Timeout of a worker's boot and init. The default is 60 s.
 * @param workerHeapMebibytes Largest heap of each worker. The default is a share of the host.
 * @param workerJvmOptions Additional options of the workers' JVMs.
 * @param workerEnvironment Additional environment variables of workers and commands.
 * @param inheritJvmOptions Whether workers inherit this JVM's options that change what code means.
 * @param inheritSystemProperties System properties that a cluster's workers inherit. A name that
 *     ends in * is a prefix.
 * @param maxWorkerResidentMebibytes Resident memory past which a worker is replaced between tasks.
 * @param maxWorkerAge Age past which a worker is replaced between tasks.
 * @param maxWorkerIdle How long a worker may have no task before it ends. The default is 60 s.
 */
@ConfigurationProperties("pumphouse")
public record PumphouseProperties(
    @DefaultValue("true") boolean enabled,
    boolean inProcess,
    @Nullable String ticket,
    @DefaultValue List<String> addresses,
    @Nullable Duration connectTimeout,
    @DefaultValue("20s") Duration shutdownTimeout,
    @Nullable String session,
    @Nullable Duration waitForSession,
    @Nullable String buildLabel,
    boolean explicitAcknowledgement,
    @Nullable String dataFolder,
    @DefaultValue Map<String, String> agentLabels,
    @Nullable Integer maxWorkers,
    @Nullable Integer minWarmWorkers,
    @Nullable Integer maxTasksPerWorker,
    @Nullable Integer maxPendingTasks,
    @Nullable Integer keepCompletedTasks,
    @Nullable Duration defaultTimeout,
    @Nullable Duration stallTimeout,
    @Nullable Integer retryAttempts,
    @Nullable Duration callTimeout,
    @DefaultValue("true") boolean forwardLogs,
    @DefaultValue("true") boolean tracing,
    @DefaultValue List<Class<? extends Throwable>> harmlessExceptions,
    @Nullable InitPolicy initFailurePolicy,
    @Nullable Duration workerStartTimeout,
    @Nullable Integer workerHeapMebibytes,
    @DefaultValue List<String> workerJvmOptions,
    @DefaultValue Map<String, String> workerEnvironment,
    @DefaultValue("true") boolean inheritJvmOptions,
    @DefaultValue List<String> inheritSystemProperties,
    @Nullable Integer maxWorkerResidentMebibytes,
    @Nullable Duration maxWorkerAge,
    @Nullable Duration maxWorkerIdle) {

  /** Rejects a negative {@code shutdownTimeout}. The builder checks the other values. */
  public PumphouseProperties {
    if (shutdownTimeout.isNegative()) {
      throw new IllegalArgumentException(
          "pumphouse.shutdown-timeout must not be negative, but is " + shutdownTimeout);
    }
  }

  void configureBuilder(PumphouseBuilder builder) {
    builder.addresses(addresses.toArray(String[]::new));
    applyIfSet(connectTimeout, builder::connectTimeout);
    applyIfSet(session, builder::session);
    applyIfSet(waitForSession, builder::waitForSession);
    applyIfSet(buildLabel, builder::buildLabel);
    if (explicitAcknowledgement) {
      builder.explicitAcknowledgement();
    }
    applyIfSet(dataFolder, directory -> builder.dataFolder(Path.of(directory)));
    agentLabels.forEach(builder::agentLabel);
    applyIfSet(maxWorkers, builder::maxWorkers);
    applyIfSet(minWarmWorkers, builder::minWarmWorkers);
    applyIfSet(maxTasksPerWorker, builder::maxTasksPerWorker);
    applyIfSet(maxPendingTasks, builder::maxPendingTasks);
    applyIfSet(keepCompletedTasks, builder::keepCompletedTasks);
    applyIfSet(defaultTimeout, builder::defaultTimeout);
    applyIfSet(stallTimeout, builder::stallTimeout);
    applyIfSet(retryAttempts, attemptCount -> builder.retry(Retry.attempts(attemptCount)));
    applyIfSet(callTimeout, builder::callTimeout);
    if (forwardLogs) {
      builder.forwardLogs();
    }
    harmlessExceptions.forEach(builder::harmlessExceptions);
    applyIfSet(initFailurePolicy, builder::initFailurePolicy);
    applyIfSet(workerStartTimeout, builder::workerStartTimeout);
    applyIfSet(workerHeapMebibytes, builder::workerHeapMebibytes);
    builder.workerJvmOptions(workerJvmOptions.toArray(String[]::new));
    workerEnvironment.forEach(builder::workerEnvironment);
    builder.inheritJvmOptions(inheritJvmOptions);
    builder.inheritSystemProperties(inheritSystemProperties.toArray(String[]::new));
    applyIfSet(maxWorkerResidentMebibytes, builder::maxWorkerResidentMebibytes);
    applyIfSet(maxWorkerAge, builder::maxWorkerAge);
    applyIfSet(maxWorkerIdle, builder::maxWorkerIdle);
  }

  /** An empty value, as {@code ${TICKET:}} can give, counts as unset. */
  private static <T> void applyIfSet(@Nullable T value, Consumer<T> setter) {
    if (value != null && !value.equals("")) {
      setter.accept(value);
    }
  }
}
