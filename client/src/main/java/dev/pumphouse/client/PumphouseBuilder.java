package dev.pumphouse.client;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.client.internal.ArgumentChecks;
import dev.pumphouse.client.internal.session.SessionFactory;
import dev.pumphouse.client.internal.session.SessionSettings;
import dev.pumphouse.client.internal.telemetry.LogForwarder;
import dev.pumphouse.common.protocol.NameValidator;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.proto.Hook;
import dev.pumphouse.task.Action;
import dev.pumphouse.task.Codec;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.function.ActionSequence;
import dev.pumphouse.worker.function.FunctionEncoder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Describes a session, and opens it. Each method rejects an invalid value immediately. */
public final class PumphouseBuilder {
  private final SessionSettings settings = new SessionSettings(CommandResult::new);
  private TaskOptions defaultOptions = TaskOptions.defaults();
  private @Nullable Action initAction;

  PumphouseBuilder() {}

  /**
   * Opens a session on a cluster inside this process, with real worker processes and no open port.
   */
  public Pumphouse embedded() {
    return new Pumphouse(createFactory().openEmbedded(/* manual= */ false));
  }

  /** Opens a session on the cluster that wrote this client ticket (credentials file). */
  public Pumphouse connect(Path ticket) {
    return new Pumphouse(createFactory().openConnected(ticket));
  }

  /**
   * Opens a session where nothing runs until {@link Pumphouse#runNow} or {@link Pumphouse#runAll}
   * runs it on the calling thread. Such a session is for unit tests and debuggers, and isolates
   * nothing.
   */
  public Pumphouse manual() {
    return new Pumphouse(createFactory().openEmbedded(/* manual= */ true));
  }

  /**
   * Opens a session whose tasks run on threads of this JVM, one at a time unless {@link
   * #maxWorkers} is set. Such a session is for unit tests: values are still copied, but nothing is
   * isolated. A kill or a timeout interrupts the task's thread.
   */
  public Pumphouse inProcess() {
    return new Pumphouse(createFactory().openInProcess());
  }

  private SessionFactory createFactory() {
    settings.defaultOptions = defaultOptions.settings.options();
    return new SessionFactory(settings);
  }

  /** How many tasks run at a time. By default, every slot there is; embedded, one for each core. */
  public PumphouseBuilder maxWorkers(int workers) {
    settings.maxWorkers = ArgumentChecks.checkAtLeast("maxWorkers", workers, 1);
    return this;
  }

  /** How many tasks one worker process runs. The default is 1: a fresh JVM for each task. */
  public PumphouseBuilder maxTasksPerWorker(int tasks) {
    settings.profile.setMaxTasksPerWorker(
        ArgumentChecks.checkAtLeast("maxTasksPerWorker", tasks, 1));
    return this;
  }

  /**
   * Keeps this many workers started and {@linkplain #workerInit initialised}, from the moment that
   * the session opens, and replaces any that ends. Busy workers count, unless they are on their
   * last task. An agent keeps two for each slot at most. The default is 0.
   */
  public PumphouseBuilder minWarmWorkers(int workers) {
    settings.profile.setMinWarmWorkers(ArgumentChecks.checkAtLeast("minWarmWorkers", workers, 0));
    return this;
  }

  /** For each task that has no timeout of its own. The default is none. */
  public PumphouseBuilder defaultTimeout(Duration timeout) {
    defaultOptions = defaultOptions.timeout(timeout);
    return this;
  }

  /** For each task that has no stall timeout of its own. The default is none. */
  public PumphouseBuilder stallTimeout(Duration timeout) {
    defaultOptions = defaultOptions.stallTimeout(timeout);
    return this;
  }

  /** For each task that has no retries of its own. The default is {@link Retry#NEVER}. */
  public PumphouseBuilder retry(Retry retry) {
    defaultOptions = defaultOptions.retry(retry);
    return this;
  }

  /** How many tasks that have been read stay in the registry. The default is 200. */
  public PumphouseBuilder keepCompletedTasks(int tasks) {
    settings.maxRetainedTasks = ArgumentChecks.checkAtLeast("keepCompletedTasks", tasks, 0);
    return this;
  }

  /**
   * Lets the completion channel drop its oldest tasks past this many. They stay in the registry. By
   * default the channel drops none.
   */
  public PumphouseBuilder completionCapacity(int tasks) {
    settings.channelCapacity = ArgumentChecks.checkAtLeast("completionCapacity", tasks, 1);
    return this;
  }

  /** How many tasks may be live or unread before a submit waits. The default is 2,000,000. */
  public PumphouseBuilder maxPendingTasks(int tasks) {
    settings.maxPendingTasks = ArgumentChecks.checkAtLeast("maxPendingTasks", tasks, 1);
    return this;
  }

  /** How long a call waits for its handler to start. The default is 30 s. */
  public PumphouseBuilder callTimeout(Duration timeout) {
    settings.profile.setCallTimeoutMillis(ArgumentChecks.toPositiveMillis("callTimeout", timeout));
    return this;
  }

  /**
   * Adds a codec for classes that would otherwise be rejected. The first that supports a class is
   * used. Add it before a {@link #workerInit} or a {@link #workerReset} that needs it.
   */
  public PumphouseBuilder codec(Codec codec) {
    settings.addCodec(requireNonNull(codec));
    return this;
  }

  /**
   * Logs each task's SLF4J events, log lines and standard streams to this application's loggers, on
   * a thread of the library. The MDC of a submit goes to its task and to that task's handler calls.
   *
   * @throws IllegalStateException if SLF4J is older than 2.0.9
   */
  public PumphouseBuilder forwardLogs() {
    LogForwarder.checkSlf4jVersion();
    settings.profile.setForwardLogs(true);
    return this;
  }

  /**
   * Reports a span for each attempt, and makes the trace context of a submit current in its task
   * and in that task's handler calls.
   */
  public PumphouseBuilder tracing(Tracing tracing) {
    settings.tracer = tracing.tracer;
    return this;
  }

  /** A script that runs once in each worker, before its first task. */
  public PumphouseBuilder workerInitScript(String source) {
    settings.profile.setInit(Hook.newBuilder().setScript(source));
    return this;
  }

  public PumphouseBuilder workerInit(Action init) {
    settings.profile.setInit(encodeHook(init));
    initAction = init;
    return this;
  }

  /**
   * Runs {@code init} before the init that is set so far, and not in its place. With it a framework
   * adds to the application's init.
   *
   * @throws IllegalStateException if the init that is set is a script
   */
  public PumphouseBuilder prependWorkerInit(Action init) {
    if (!settings.profile.getInit().getScript().isEmpty()) {
      throw new IllegalStateException(
          "prependWorkerInit cannot be combined with workerInitScript: use workerInit");
    }
    return workerInit(initAction == null ? init : new ActionSequence(init, initAction));
  }

  /** A script that runs between two tasks of one worker. If it fails, the worker is replaced. */
  public PumphouseBuilder workerResetScript(String source) {
    settings.profile.setReset(Hook.newBuilder().setScript(source));
    return this;
  }

  public PumphouseBuilder workerReset(Action reset) {
    settings.profile.setReset(encodeHook(reset));
    return this;
  }

  private Hook.Builder encodeHook(Action action) {
    ValueTypes types = ValueTypes.of(ClassLoader.getSystemClassLoader(), settings.codecs);
    EncodedTask encoded =
        EncodedTask.ofJava(action, FunctionEncoder.FunctionKind.ACTION, types).orThrow();
    return Hook.newBuilder()
        .setFunction(ByteString.copyFrom(encoded.function()))
        .setArgument(encoded.argument());
  }

  /** The default is {@link InitPolicy#ABORT}. */
  public PumphouseBuilder initFailurePolicy(InitPolicy policy) {
    settings.profile.setInitPolicy(
        dev.pumphouse.proto.InitPolicy.valueOf("INIT_POLICY_" + policy.name()));
    return this;
  }

  /** Bounds a worker's boot and init, and each reset. The default is 60 s. */
  public PumphouseBuilder workerStartTimeout(Duration timeout) {
    settings.profile.setStartTimeoutMillis(
        ArgumentChecks.toPositiveMillis("workerStartTimeout", timeout));
    return this;
  }

  /** A task that throws one of these, or a subclass, fails, but its worker may be reused. */
  @SafeVarargs
  public final PumphouseBuilder harmlessExceptions(Class<? extends Throwable>... types) {
    for (Class<? extends Throwable> type : types) {
      settings.profile.addHarmlessExceptions(type.getName());
    }
    return this;
  }

  /** Adds options to the workers' java command, such as "-Dmode=strict". */
  public PumphouseBuilder workerJvmOptions(String... options) {
    for (String option : options) {
      if (!option.startsWith("-") || option.indexOf('\0') >= 0) {
        throw new IllegalArgumentException(
            "\""
                + option
                + "\" is not a JVM option: each starts with -, as in"
                + " --add-opens=MODULE/PACKAGE=ALL-UNNAMED");
      }
    }
    settings.profile.addAllJvmOptions(List.of(options));
    return this;
  }

  /**
   * Whether workers get this JVM's options that change what code means, such as -ea and
   * --add-opens, and embedded workers its system properties. The default is true.
   */
  public PumphouseBuilder inheritJvmOptions(boolean inherit) {
    settings.inheritsJvmOptions = inherit;
    return this;
  }

  /**
   * Gives a cluster's workers these system properties, with the values that they have when the
   * session opens. A name that ends in "*" is a prefix. The coordinator stores the values.
   */
  public PumphouseBuilder inheritSystemProperties(String... names) {
    for (String name : names) {
      settings.inheritedProperties.add(NameValidator.checkText("a system property's name", name));
    }
    return this;
  }

  /** Each worker's largest heap. By default the slots share 60% of the host, up to 25% each. */
  public PumphouseBuilder workerHeapMebibytes(int mebibytes) {
    return workerJvmOptions(
        "-Xmx" + ArgumentChecks.checkAtLeast("the heap in MiB", mebibytes, 8) + "m");
  }

  /** Adds a variable to the environment of the session's workers and commands. */
  public PumphouseBuilder workerEnvironment(String name, String value) {
    settings.profile.addEnvironment(NameValidator.checkVariable(name, value));
    return this;
  }

  /** Replaces a worker, between tasks, whose resident memory has grown past this. */
  public PumphouseBuilder maxWorkerResidentMebibytes(int mebibytes) {
    settings.profile.setMaxResidentBytes(
        (long) ArgumentChecks.checkAtLeast("the resident memory in MiB", mebibytes, 1) << 20);
    return this;
  }

  /** Replaces a worker, between tasks, that is older than this. */
  public PumphouseBuilder maxWorkerAge(Duration age) {
    settings.profile.setMaxAgeMillis(ArgumentChecks.toPositiveMillis("maxWorkerAge", age));
    return this;
  }

  /** Ends a worker that has had no task for this long. The default is 60 s. */
  public PumphouseBuilder maxWorkerIdle(Duration idle) {
    settings.profile.setMaxIdleMillis(ArgumentChecks.toPositiveMillis("maxWorkerIdle", idle));
    return this;
  }

  /**
   * Names the session, so that it outlives this client, and another can attach to it. An embedded
   * cluster needs a {@link #dataFolder} for that.
   */
  public PumphouseBuilder session(String name) {
    settings.sessionName = NameValidator.checkName("the session name", name);
    return this;
  }

  /**
   * If another client holds the named session, as during a rolling deployment, waits this long for
   * it to leave. An embedded session waits for its {@link #dataFolder}. By default, opening fails
   * at once.
   */
  public PumphouseBuilder waitForSession(Duration maxWait) {
    settings.sessionWaitMillis = ArgumentChecks.toNonNegativeMillis("waitForSession", maxWait);
    return this;
  }

  /**
   * What listings call the application's code, such as a version. The default is a digest of its
   * jars.
   */
  public PumphouseBuilder buildLabel(String label) {
    settings.profile.setBuildLabel(NameValidator.checkText("the build label", label));
    return this;
  }

  /**
   * Makes a named session keep each outcome, its batches' too, until {@link Pumphouse#acknowledge},
   * {@link Batch#acknowledge} or {@link TaskHandle#acknowledge} is called. The next client gets the
   * others again. They count toward {@link #maxPendingTasks}.
   */
  public PumphouseBuilder explicitAcknowledgement() {
    settings.explicitAcknowledgement = true;
    return this;
  }

  /** Where an embedded cluster keeps its journal. By default the cluster stores nothing. */
  public PumphouseBuilder dataFolder(Path directory) {
    settings.dataDirectory = requireNonNull(directory);
    return this;
  }

  /** Gives an embedded cluster's agent a label that tasks can require. */
  public PumphouseBuilder agentLabel(String key, String value) {
    settings.labels.add(NameValidator.checkLabel(key + "=" + value));
    return this;
  }

  /** The jars and class directories to upload, instead of the application's whole class path. */
  public PumphouseBuilder classPath(List<Path> entries) {
    settings.classPath = List.copyOf(entries);
    return this;
  }

  /** Reaches the coordinator at these HOST:PORT addresses, in place of those in the ticket. */
  public PumphouseBuilder addresses(String... addresses) {
    settings.addresses =
        Arrays.stream(addresses).flatMap(list -> Address.parseAll(list).stream()).toList();
    return this;
  }

  /**
   * How long {@link #connect} tries. The default is 10 s. Once connected, a client reconnects
   * indefinitely.
   */
  public PumphouseBuilder connectTimeout(Duration timeout) {
    settings.connectTimeout =
        Duration.ofMillis(ArgumentChecks.toNonNegativeMillis("connectTimeout", timeout));
    return this;
  }
}
