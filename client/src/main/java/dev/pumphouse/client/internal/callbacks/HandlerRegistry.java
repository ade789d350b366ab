package dev.pumphouse.client.internal.callbacks;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.pumphouse.client.Handler;
import dev.pumphouse.client.core.IncomingCall;
import dev.pumphouse.client.core.session.SessionCore;
import dev.pumphouse.client.internal.pump.SessionMonitor;
import dev.pumphouse.client.internal.telemetry.Telemetry;
import dev.pumphouse.common.protocol.NameValidator;
import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.attempt.FailureInfo;
import dev.pumphouse.worker.context.Scope;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A session's handlers, by name. Runs each call in the pump or on the handler's executor, and sends
 * its reply.
 */
public final class HandlerRegistry {
  /** {@code executor} is null for a handler that runs in the pump. */
  private record Registration(Handler handler, @Nullable Executor executor) {}

  private final SessionMonitor monitor;
  private final SessionCore session;
  private final ValueTypes types;
  private final @Nullable Telemetry telemetry;
  private final Map<String, Registration> handlersByName = new ConcurrentHashMap<>();

  /** The calls that are queued in the pump. Guarded by the session's lock. */
  private final Set<IncomingCall> pumpedCalls = new LinkedHashSet<>();

  /**
   * Calls the application's executors, which may block or run the handler on the calling thread.
   * The thread that receives calls must do neither. Its threads end when they are idle.
   */
  private final Executor dispatcher =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          1,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          Threads.createFactory("handler"));

  public HandlerRegistry(
      SessionMonitor monitor,
      SessionCore session,
      ValueTypes types,
      @Nullable Telemetry telemetry) {
    this.monitor = monitor;
    this.session = session;
    this.types = types;
    this.telemetry = telemetry;
    registerHandler(
        "echo", arguments -> Signature.checkArguments(arguments, Object.class)[0], null);
    registerHandler("upper", HandlerRegistry::toUpperCase, null);
    registerHandler("add", HandlerRegistry::addNumbers, null);
  }

  public void registerHandler(String name, Handler handler, @Nullable Executor executor) {
    Registration registration = new Registration(requireNonNull(handler), executor);
    handlersByName.put(NameValidator.checkKey("a handler's name", name), registration);
    if (executor != null) {
      // The calls that arrived earlier must not depend on the pump either.
      monitor.runLocked(
          () ->
              pumpedCalls.stream()
                  .filter(call -> call.call.getHandler().equals(name))
                  .toList()
                  .forEach(this::postCall));
    }
  }

  /** Requires the lock. */
  public void postCall(IncomingCall call) {
    Registration registration = handlersByName.get(call.call.getHandler());
    Executor executor = registration == null ? null : registration.executor();
    // A client that has just attached gets the waiting calls before it can register a handler.
    if (registration == null
        && (monitor.pump.hasStarted()
            || session.table.getOrAdoptTask(call.task).submitSequence != 0)) {
      rejectUnknownHandler(call);
    } else if (registration != null && executor != null) {
      pumpedCalls.remove(call);
      call.onExecutor = true;
      dispatcher.execute(() -> runOnExecutor(call, registration.handler(), executor));
    } else {
      pumpedCalls.add(call);
      monitor.pump.postCallback(() -> runInPump(call));
    }
  }

  private void runOnExecutor(IncomingCall call, Handler handler, Executor executor) {
    try {
      executor.execute(
          () -> {
            if (monitor.callLocked(() -> session.core.calls.claimCall(call))) {
              runHandler(call, handler);
            }
          });
    } catch (RuntimeException rejection) {
      monitor.runLocked(
          () -> {
            if (session.core.calls.claimCall(call)) {
              session.core.calls.rejectCall(
                  call, "the handler's executor rejected the call: " + rejection);
            }
          });
    }
  }

  private void runInPump(IncomingCall call) {
    if (!monitor.callLocked(() -> pumpedCalls.remove(call) && session.core.calls.claimCall(call))) {
      return;
    }
    Registration registration = handlersByName.get(call.call.getHandler());
    if (registration == null) {
      monitor.runLocked(() -> rejectUnknownHandler(call));
    } else {
      runHandler(call, registration.handler());
    }
  }

  /** Runs without the lock. The caller has claimed {@code call}. */
  private void runHandler(IncomingCall call, Handler handler) {
    try (Scope unused = telemetry == null ? null : telemetry.enterCall(call)) {
      ByteBuffer arguments = call.call.getArguments().asReadOnlyByteBuffer();
      Object value = handler.handle(ValueCodec.decodeAll("its argument list", arguments, types));
      ByteString encoded =
          UnsafeByteOperations.unsafeWrap(ValueCodec.encode("its reply", value, types));
      monitor.runLocked(() -> session.core.calls.answerCall(call, encoded));
    } catch (Throwable thrown) {
      Failure failure = toFailure(FailureInfo.of(thrown));
      monitor.runLocked(() -> session.core.calls.failCall(call, failure));
    }
  }

  private static Failure toFailure(FailureInfo info) {
    return TaskOutcomes.createFailure(
        Cause.CAUSE_EXCEPTION, info.type(), info.message(), info.stack());
  }

  private void rejectUnknownHandler(IncomingCall call) {
    String knownNames = String.join(", ", new TreeSet<>(handlersByName.keySet()));
    String reason =
        "there is no handler \"%s\"; the known ones are %s"
            .formatted(call.call.getHandler(), knownNames);
    session.core.calls.rejectCall(call, reason);
  }

  private static Object toUpperCase(@Nullable Object[] arguments) {
    if (Signature.checkArguments(arguments, String.class)[0] instanceof String text) {
      return text.toUpperCase(Locale.ROOT);
    }
    throw new IllegalArgumentException("it takes a string, not null");
  }

  /** The sum is an Integer, a Long or a Double: the narrowest that the arguments allow. */
  private static Object addNumbers(@Nullable Object[] arguments) {
    if (!(Signature.checkArguments(arguments, Number.class, Number.class)[0] instanceof Number a)
        || !(arguments[1] instanceof Number b)) {
      throw new IllegalArgumentException("it takes two numbers, not null");
    }
    if (a instanceof Integer && b instanceof Integer) {
      return Math.addExact(a.intValue(), b.intValue());
    }
    if (Stream.of(a, b).allMatch(number -> number instanceof Integer || number instanceof Long)) {
      return Math.addExact(a.longValue(), b.longValue());
    }
    return a.doubleValue() + b.doubleValue();
  }
}
