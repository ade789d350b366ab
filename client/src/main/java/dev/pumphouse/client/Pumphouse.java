package dev.pumphouse.client;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.client.core.batch.BatchSettings;
import dev.pumphouse.client.core.tasks.EncodedTask;
import dev.pumphouse.client.core.tasks.OutputSink;
import dev.pumphouse.client.core.tasks.TaskRecord;
import dev.pumphouse.client.internal.ArgumentChecks;
import dev.pumphouse.client.internal.callbacks.MethodHandler;
import dev.pumphouse.client.internal.callbacks.OutputDispatcher;
import dev.pumphouse.client.internal.callbacks.Signature;
import dev.pumphouse.client.internal.futures.TaskProxy;
import dev.pumphouse.client.internal.pump.Pump;
import dev.pumphouse.client.internal.session.ClientSession;
import dev.pumphouse.client.spi.EmbeddedCluster;
import dev.pumphouse.common.protocol.NameValidator;
import dev.pumphouse.proto.EmptyMessage;
import dev.pumphouse.proto.Name;
import dev.pumphouse.task.Action;
import dev.pumphouse.task.LogLevel;
import dev.pumphouse.task.Task;
import dev.pumphouse.task.TaskFunction;
import dev.pumphouse.worker.function.FunctionEncoder.FunctionKind;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A session on a process pool: its tasks, its blackboard (a shared key-value map) and its handlers.
 * Thread-safe.
 *
 * <p>By default, handlers and listeners run in the pump, the callback dispatcher, one at a time.
 * The pump belongs to the thread that opened the session, until {@link #attach} moves it, and runs
 * whenever that thread calls {@link #pump()} or waits for a task.
 *
 * <pre>{@code
 * try (Pumphouse house = Pumphouse.builder().embedded()) {
 *   long pid = house.submit(runtime -> ProcessHandle.current().pid()).await();
 * }
 * }</pre>
 */
public final class Pumphouse implements AutoCloseable {
  private final ClientSession session;

  Pumphouse(ClientSession session) {
    this.session = session;
  }

  public static PumphouseBuilder builder() {
    return new PumphouseBuilder();
  }

  /**
   * Queues a task, and returns immediately unless the session has too many pending tasks: then
   * waits, pumping, for running tasks to free capacity.
   *
   * @throws IllegalArgumentException if the task captures something that cannot be encoded
   * @throws PumphouseException if unread results use all the capacity
   */
  public <R extends @Nullable Object> TaskHandle<R> submit(Task<R> task) {
    return submit(task, TaskOptions.defaults());
  }

  public <R extends @Nullable Object> TaskHandle<R> submit(Task<R> task, TaskOptions options) {
    return submitTask(EncodedTask.ofJava(task, FunctionKind.TASK, session.types), options, null);
  }

  /** Like {@link #submit(Task)}, for a lambda with no result. */
  public TaskHandle<@Nullable Void> execute(Action action) {
    return execute(action, TaskOptions.defaults());
  }

  public TaskHandle<@Nullable Void> execute(Action action, TaskOptions options) {
    return submitTask(
        EncodedTask.ofJava(action, FunctionKind.ACTION, session.types), options, null);
  }

  /**
   * Queues a script: the body of a Java method, with any imports on top, {@code runtime} in scope
   * and {@code return} optional. The agent compiles it against the application's class path.
   */
  public TaskHandle<Object> runScript(String source, String name) {
    return runScript(source, name, TaskOptions.defaults());
  }

  public TaskHandle<Object> runScript(String source, String name, TaskOptions options) {
    return submitTask(
        EncodedTask.ofScript(source, NameValidator.checkText("a script's name", name)),
        options,
        null);
  }

  /**
   * Also gives {@code output} every byte of the script's standard output and error, in the pump, as
   * it is written. Log listeners do not get those lines. The script has a worker of its own.
   */
  public TaskHandle<Object> runScript(
      String source, String name, TaskOptions options, OutputListener output) {
    return submitTask(
        EncodedTask.ofScript(source, NameValidator.checkText("a script's name", name)),
        options,
        new OutputDispatcher(session.tasks.decoder(), requireNonNull(output)));
  }

  /** Queues a command. An exit code other than 0 fails the task, which still has its result. */
  public TaskHandle<CommandResult> runCommand(String program, String... arguments) {
    return runCommand(Command.of(program, arguments));
  }

  public TaskHandle<CommandResult> runCommand(List<String> programAndArguments) {
    return runCommand(Command.of(programAndArguments));
  }

  public TaskHandle<CommandResult> runCommand(Command command) {
    return runCommand(command, TaskOptions.defaults());
  }

  public TaskHandle<CommandResult> runCommand(Command command, TaskOptions options) {
    return submitTask(command.encodeTask(), options, null);
  }

  /** Also gives the command's output to {@code output}, in the pump, as it is written. */
  public TaskHandle<CommandResult> runCommand(
      Command command, TaskOptions options, OutputListener output) {
    return submitTask(
        command.encodeTask(),
        options,
        new OutputDispatcher(session.tasks.decoder(), requireNonNull(output)));
  }

  @SuppressWarnings("unchecked") // A repeated idempotency key denotes a task of the same type.
  private <R extends @Nullable Object> TaskHandle<R> submitTask(
      EncodedTask encoded, TaskOptions options, @Nullable OutputSink outputSink) {
    return (TaskHandle<R>)
        getHandle(session.submitter.submitTask(encoded, options.settings, outputSink));
  }

  /** Returns the task's only handle, which is created on first use. */
  private TaskHandle<?> getHandle(TaskRecord task) {
    synchronized (task) {
      if (task.handle == null) {
        task.handle = new TaskHandle<>(task, session.tasks, session.futures);
      }
      return (TaskHandle<?>) task.handle;
    }
  }

  /**
   * Runs a task for each input. The batch takes inputs only a little ahead of the outcomes that are
   * taken from it, so there may be any number of them.
   */
  public <T extends @Nullable Object, R extends @Nullable Object> Batch<T, R> map(
      Iterable<T> inputs, TaskFunction<T, R> function) {
    return map(inputs, function, BatchOptions.defaults());
  }

  public <T extends @Nullable Object, R extends @Nullable Object> Batch<T, R> map(
      Iterable<T> inputs, TaskFunction<T, R> function, BatchOptions options) {
    return startBatch(
        inputs,
        options.toSettings(UnaryOperator.identity()),
        EncodedTask.createInputEncoder(function, session.types));
  }

  /**
   * Like {@link #map}, with a command for each input. {@code command} runs in this process.
   *
   * <p>A named batch gets the {@linkplain BatchOptions#parameter parameters} "workerEnvironment"
   * and, in an embedded session, "the working directory", unless {@code options} sets them. So the
   * batch does not resume with other variables, or in another directory.
   */
  public <T extends @Nullable Object> Batch<T, CommandResult> mapCommands(
      Iterable<T> inputs, Function<T, Command> command, BatchOptions options) {
    return startBatch(
        inputs,
        options.toSettings(session::addCommandSettings),
        input -> command.apply(input).encodeTask());
  }

  private <T extends @Nullable Object, R extends @Nullable Object> Batch<T, R> startBatch(
      Iterable<T> inputs, BatchSettings settings, Function<T, EncodedTask> encoder) {
    return new Batch<>(session.batches.startBatch(inputs, settings, encoder), session.tasks);
  }

  /**
   * Deletes a named batch's checkpoint, so that the batch starts from its first input when it is
   * run again.
   */
  public void forgetBatch(String name) {
    session.batches.forgetBatch(name);
  }

  /**
   * Returns an implementation of an interface that runs each call as a task. Each worker gets one
   * instance from {@code factory}, at its first call, so calls are quick only with {@link
   * PumphouseBuilder#maxTasksPerWorker worker reuse}. The proxy is thread-safe.
   *
   * <p>A call throws the method's declared and unchecked exceptions as themselves, and {@link
   * TaskFailedException} for any other failure, such as a crash or a timeout. A method that returns
   * a {@code CompletableFuture}, a {@code CompletionStage} or a {@code Future} does not block.
   */
  public <T> T createProxy(Class<T> type, Task<? extends T> factory) {
    return createProxy(type, factory, TaskOptions.defaults());
  }

  /** {@code options} apply to each call. */
  public <T> T createProxy(Class<T> type, Task<? extends T> factory, TaskOptions options) {
    return TaskProxy.createProxy(
        type, factory, options.settings, session.submitter, session.futures, session.tasks);
  }

  /** A new {@link ExecutorService} on this session. Shutting it down leaves the session open. */
  public TaskExecutor executor() {
    return new TaskExecutor(session.tasks, session.submitter);
  }

  /**
   * Dispatches the queued calls and events, and returns their number. Never blocks. Dispatches
   * nothing from inside a handler or listener.
   *
   * @throws IllegalStateException on any thread but the pump's
   */
  public int pump() {
    return pump(Duration.ZERO);
  }

  /**
   * Like {@link #pump()}, but first sleeps until a call or event is queued or a task has ended, for
   * {@code maxWait} at most.
   */
  public int pump(Duration maxWait) {
    long maxNanos = ArgumentChecks.toTimeoutNanos(maxWait);
    session.batches.advanceBatches();
    try {
      return session.monitor.pump.pumpCallbacks(maxNanos);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return 0;
    }
  }

  /**
   * Moves the pump to an executor, such as {@code SwingUtilities::invokeLater}, where it runs by
   * itself: still one callback at a time, in slices of a few milliseconds.
   *
   * @throws RejectedExecutionException if the executor rejects the pump
   */
  public void attach(Executor executor) {
    session.monitor.pump.attachExecutor(executor);
  }

  /**
   * Makes the method of that name a handler. {@code target} may be a class, for a static method.
   */
  public void registerHandler(String name, Object target, String method) {
    registerHandler(name, new MethodHandler(target, method));
  }

  /**
   * Registers a handler that gets each call's arguments unchanged. Replaces any handler of that
   * name.
   */
  public void registerHandler(String name, Handler handler) {
    session.handlers.registerHandler(name, handler, /* executor= */ null);
  }

  /** Registers a handler that takes no argument. */
  public void registerHandler(String name, Callable<?> handler) {
    registerHandler(name, Signature.toHandler(handler));
  }

  /** Registers a handler that takes one argument. */
  public <A> void registerHandler(String name, Class<A> type, Handler.Of<A> handler) {
    registerHandler(name, Signature.toHandler(type, handler));
  }

  /**
   * Registers a handler that runs on {@code executor}, and not in the pump. Its calls need no
   * pumping, and run concurrently with each other and with the pump, so it must be thread-safe. A
   * call that the executor rejects fails.
   */
  public void registerHandler(String name, Handler handler, Executor executor) {
    session.handlers.registerHandler(name, handler, requireNonNull(executor));
  }

  public void registerHandler(String name, Callable<?> handler, Executor executor) {
    registerHandler(name, Signature.toHandler(handler), executor);
  }

  public <A> void registerHandler(
      String name, Class<A> type, Handler.Of<A> handler, Executor executor) {
    registerHandler(name, Signature.toHandler(type, handler), executor);
  }

  public void registerHandler(String name, Object target, String method, Executor executor) {
    registerHandler(name, new MethodHandler(target, method), executor);
  }

  /**
   * Puts a copy of the value on the blackboard, where tasks read it with no pump. Null removes it.
   */
  public void publish(String key, @Nullable Object value) {
    session.blackboard.publishValue(key, value);
  }

  public Subscription onProgress(ProgressListener listener) {
    requireNonNull(listener);
    return session.listeners.progressListeners.add(
        (task, progress) ->
            listener.onProgress(getHandle(task), progress.getPercent(), progress.getMessage()));
  }

  public Subscription onLog(LogListener listener) {
    requireNonNull(listener);
    return session.listeners.logListeners.add(
        (task, line) ->
            listener.onLog(getHandle(task), LogLevel.valueOf(line.getLevel()), line.getText()));
  }

  /**
   * Calls {@code listener} for each task that ends, in whatever state. The task then counts as
   * read.
   */
  public Subscription onCompleted(BiConsumer<TaskHandle<?>, TaskState> listener) {
    return session.listeners.completionListeners.add(adaptListener(listener));
  }

  /**
   * Calls {@code listener} for each task that ends in any state but {@code COMPLETED}. The task
   * then counts as read.
   */
  public Subscription onFailed(BiConsumer<TaskHandle<?>, TaskError> listener) {
    return session.listeners.failureListeners.add(adaptListener(listener));
  }

  /** The current state, which needs no pumping. Never blocks. */
  public ConnectionState getConnectionState() {
    return session.listeners.getConnectionState();
  }

  /**
   * Calls {@code listener}, in the pump, with each later value of {@link #getConnectionState}. If
   * the pump falls 100 changes behind, the oldest are dropped.
   */
  public Subscription onConnectionStateChanged(Consumer<ConnectionState> listener) {
    return session.listeners.connectionListeners.add(requireNonNull(listener));
  }

  private <V> BiConsumer<TaskRecord, V> adaptListener(BiConsumer<TaskHandle<?>, V> listener) {
    requireNonNull(listener);
    return (task, value) -> listener.accept(getHandle(task), value);
  }

  /**
   * Returns, once each, the tasks that have ended and have not been read. Those of a batch come
   * from the batch instead.
   */
  public List<TaskHandle<?>> pollCompleted() {
    return session.reader.pollCompleted(this::getHandle);
  }

  /**
   * Declares that the application has finished with every outcome that it has been given so far, on
   * any thread, and returns when the coordinator has stored that. Within a loop over {@link
   * #pollCompleted}, this method leaves out the tasks that the loop has not reached. An anonymous
   * session has nothing to acknowledge.
   */
  public void acknowledge() {
    session.reader.acknowledgeDelivered();
  }

  /**
   * Waits, pumping, until every task of the session has ended. Reads no outcome. {@link Batch} says
   * how far this advances a batch.
   */
  public void awaitAll() {
    session.awaitIdle(Pump.NO_TIMEOUT);
  }

  /** Returns whether every task ended in time. */
  public boolean awaitAll(Duration maxWait) {
    return session.awaitIdle(ArgumentChecks.toTimeoutNanos(maxWait));
  }

  /** Waits, pumping, until these tasks have ended, in whatever state. Reads no outcome. */
  public void awaitAll(Collection<? extends TaskHandle<?>> tasks) {
    session.reader.acknowledgeEarlierReads();
    tasks.forEach(handle -> handle.controller.awaitEnd(handle.task));
  }

  public void awaitAll(TaskHandle<?>... tasks) {
    awaitAll(List.of(tasks));
  }

  /**
   * Finds a task that is live, unread or still kept; in a named session, an earlier client's too.
   */
  public Optional<TaskHandle<?>> find(String id) {
    return session.finder.findTask(id).map(this::getHandle);
  }

  /** The tasks in the registry, oldest first. */
  public List<TaskHandle<?>> tasks() {
    return session.finder.listTasks(task -> true).stream()
        .<TaskHandle<?>>map(this::getHandle)
        .toList();
  }

  public Stats stats() {
    return session.getStats();
  }

  /**
   * Changes how many tasks run at a time. Stops no running task. An embedded cluster adds slots.
   */
  public void setMaxWorkers(int workers) {
    session.setMaxWorkers(ArgumentChecks.checkAtLeast("maxWorkers", workers, 1));
  }

  /** In a {@link PumphouseBuilder#manual manual} session, runs a waiting task on this thread. */
  public TaskHandle<?> runNow(String id) {
    TaskHandle<?> task =
        find(id).orElseThrow(() -> new IllegalArgumentException("task " + id + " was not found"));
    var unused = session.getManualScheduler().runTask(task.task);
    return task;
  }

  /** In a manual session, runs tasks on this thread until none waits. Returns how many it ran. */
  public int runAll() {
    return session.getManualScheduler().runAll();
  }

  /**
   * For tools such as the dashboard: the embedded cluster behind this session, as a type of {@code
   * dev.pumphouse.client.spi}. Those types may change in any release.
   *
   * @throws IllegalArgumentException if there is nothing of that type, as in a connected session
   */
  public <T> T unwrap(Class<T> type) {
    EmbeddedCluster cluster = session.cluster;
    if (!type.isInstance(cluster)) {
      throw new IllegalArgumentException("this session has no " + type.getName());
    }
    return type.cast(cluster);
  }

  /** The cluster's schedules. */
  public Schedules schedules() {
    return new Schedules(session.connection, session.getProfile(), session.types);
  }

  /** The cluster's sessions, this one among them. */
  public List<SessionStatus> sessions() {
    return session
        .connection
        .callControl(control -> control.getStatus(EmptyMessage.getDefaultInstance()))
        .getSessionsList()
        .stream()
        .map(SessionStatus::of)
        .toList();
  }

  /**
   * Stops the tasks of a named session that has no attached client, and deletes the session's
   * state.
   */
  public void removeSession(String name) {
    var unused =
        session.connection.callControl(
            control -> control.removeSession(Name.newBuilder().setName(name).build()));
  }

  /**
   * Waits for the session's tasks, for {@code maxWait} at most, and then closes. Returns whether
   * all ended.
   */
  public boolean close(Duration maxWait) {
    try {
      return session.monitor.hasEnded() || awaitAll(maxWait);
    } finally {
      close();
    }
  }

  /**
   * Stops the session's tasks, and returns when none of its processes is left. A named session is
   * only detached from: its tasks continue, and its next client gets every unacknowledged outcome.
   */
  @Override
  public void close() {
    session.close();
  }
}
