package dev.pumphouse.worker.function;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.task.Action;
import dev.pumphouse.task.Task;
import dev.pumphouse.task.TaskContext;
import dev.pumphouse.task.TaskFunction;
import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.attempt.Attempt;
import dev.pumphouse.worker.function.FunctionEncoder.Encoded;
import dev.pumphouse.worker.function.FunctionEncoder.FunctionKind;
import dev.pumphouse.worker.pipe.AgentPipe;
import java.io.EOFException;
import java.io.OutputStream;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every form of function must behave in a worker as it does in the application. */
class FunctionEncoderTest {
  private static final ClassLoader LOADER = FunctionEncoderTest.class.getClassLoader();
  private static final ValueTypes TYPES = ValueTypes.of(LOADER);
  private static final TaskContext RUNTIME =
      new Attempt(
          new AgentPipe(null, OutputStream.nullOutputStream()),
          /* attemptId= */ 1,
          /* session= */ 2,
          /* task= */ 3,
          /* attemptNumber= */ 4,
          new TaskInvoker(new byte[0], TYPES),
          new byte[0],
          new byte[0],
          TYPES);

  interface Named extends Serializable {
    default String greet(TaskContext runtime) {
      return "hello " + runtime.taskId();
    }

    default Task<String> inInterface() {
      return runtime -> greet(runtime) + "!";
    }
  }

  static class Base implements Named {
    private static final long serialVersionUID = 1L;

    String kind(TaskContext runtime) {
      return "base " + runtime.attempt();
    }
  }

  static final class Derived extends Base {
    private static final long serialVersionUID = 1L;
    private final int field;

    Derived(int field) {
      this.field = field;
    }

    @Override
    String kind(TaskContext runtime) {
      return "derived " + runtime.attempt();
    }

    private int addAttemptToField(TaskContext runtime) {
      return field + runtime.attempt();
    }

    List<Task<?>> listInstanceTasks() {
      return List.of(runtime -> field, this::addAttemptToField, super::kind, inInterface());
    }
  }

  record ObjectTask(String id) implements Task<String> {
    ObjectTask(TaskContext runtime) {
      this(runtime.taskId());
    }

    @Override
    public String run(TaskContext runtime) {
      return id;
    }
  }

  static String overloaded(TaskContext runtime) {
    return "one " + runtime.attempt();
  }

  static String overloaded(TaskContext runtime, long widened) {
    return "two " + runtime.attempt() + widened;
  }

  static int count(Object... values) {
    return values.length;
  }

  private static Object encodeAndInvoke(Object code, FunctionKind functionKind) throws Throwable {
    Encoded encoded = FunctionEncoder.encode(code, functionKind, TYPES);
    return new TaskInvoker(encoded.function(), TYPES).run(RUNTIME, encoded.argument());
  }

  private static Task<String> capturing(byte b, char c, float f, long l, String text) {
    return runtime -> b + " " + c + " " + f + " " + l + " " + text;
  }

  static Stream<Task<?>> tasks() {
    Base overriding = new Derived(1);
    Task<String> inner = capturing((byte) 1, 'c', 2f, 3, null);
    Stream<Task<?>> plain =
        Stream.of(
            runtime -> null,
            inner,
            runtime -> inner.run(runtime) + " nested",
            FunctionEncoderTest::overloaded,
            FunctionEncoderTest::count,
            TaskContext::taskId,
            overriding::kind,
            overriding::greet,
            Objects::nonNull,
            ObjectTask::new,
            new ObjectTask("object"));
    return Stream.concat(plain, new Derived(5).listInstanceTasks().stream());
  }

  @ParameterizedTest
  @MethodSource("tasks")
  void decodedTaskReturnsTheSameAsTheOriginal(Task<?> task) throws Throwable {
    assertThat(encodeAndInvoke(task, FunctionKind.TASK)).isEqualTo(task.run(RUNTIME));
  }

  static Stream<Callable<?>> callables() {
    return Stream.of(
        (Callable<?> & Serializable) "text"::length,
        (Callable<?> & Serializable) List.of(1, 2)::size,
        (Callable<?> & Serializable) new StringBuilder("inherited")::length,
        (Callable<?> & Serializable) Duration.ofSeconds(1)::toString,
        (Callable<?> & Serializable) ArrayList::new);
  }

  @ParameterizedTest
  @MethodSource("callables")
  void decodedJdkMethodReferenceReturnsTheSameAsTheOriginal(Callable<?> callable) throws Throwable {
    assertThat(encodeAndInvoke(callable, FunctionKind.CALLABLE)).isEqualTo(callable.call());
  }

  @Test
  void actionDiscardsTheReturnValue() throws Throwable {
    assertThat(encodeAndInvoke((Action) FunctionEncoderTest::overloaded, FunctionKind.ACTION))
        .isNull();
  }

  @Test
  void exceptionArrivesUnwrapped() {
    Action thrower =
        runtime -> {
          throw new EOFException("end");
        };

    assertThatThrownBy(() -> encodeAndInvoke(thrower, FunctionKind.ACTION))
        .isInstanceOf(EOFException.class);
  }

  @Test
  void batchFunctionReceivesItsCapturedValuesAndEachInput() throws Throwable {
    List<Integer> table = List.of(10, 20);
    for (TaskFunction<Integer, ?> function :
        List.<TaskFunction<Integer, ?>>of(
            (runtime, index) -> table.get(index), FunctionEncoderTest::overloaded)) {
      TaskInvoker invoker =
          new TaskInvoker(FunctionEncoder.encodeBound(function, TYPES).function(), TYPES);
      for (int input = 0; input < 2; input++) {
        assertThat(invoker.run(RUNTIME, ValueCodec.encode("it", input)))
            .isEqualTo(function.apply(RUNTIME, input));
      }
    }
  }

  @Test
  void capturedValuesThatNoTaskChangesAreNotDecodedForEachTask() throws Throwable {
    Map<String, BigDecimal> rates = new HashMap<>(Map.of("standard", BigDecimal.TEN));
    List<ObjectTask> table = List.of(new ObjectTask("one"));
    byte[] model = new byte[100];
    TaskFunction<Integer, ?> function =
        (runtime, input) -> Stream.of(rates, table, model).map(System::identityHashCode).toList();
    TaskInvoker invoker =
        new TaskInvoker(FunctionEncoder.encodeBound(function, TYPES).function(), TYPES);

    Set<Object> identities = new HashSet<>();
    for (int input = 0; input < 100; input++) {
      identities.add(invoker.run(RUNTIME, ValueCodec.encodeInput(input, TYPES)));
    }

    assertThat(identities).hasSize(2);
  }

  @Test
  void nullInputForAPrimitiveParameterThrowsTheSameAsTheOriginal() {
    TaskFunction<Integer, ?> function = FunctionEncoderTest::overloaded;
    TaskInvoker invoker =
        new TaskInvoker(FunctionEncoder.encodeBound(function, TYPES).function(), TYPES);

    assertThatThrownBy(() -> function.apply(RUNTIME, null))
        .isInstanceOf(NullPointerException.class);
    assertThatThrownBy(() -> invoker.run(RUNTIME, ValueCodec.encodeInput(null, TYPES)))
        .isInstanceOf(NullPointerException.class);
  }

  @Test
  void oneLambdaExpressionHasOneFunctionWhateverItCaptures() {
    Encoded one =
        FunctionEncoder.encode(capturing((byte) 1, 'a', 1f, 1, "one"), FunctionKind.TASK, TYPES);
    Encoded two =
        FunctionEncoder.encode(capturing((byte) 2, 'b', 2f, 2, "two"), FunctionKind.TASK, TYPES);

    assertThat(one.function()).isSameAs(two.function());
    assertThat(one.argument()).isNotEqualTo(two.argument());
    assertThat(one.name()).isEqualTo("FunctionEncoderTest.capturing");
  }

  @Test
  void nonSerializableCaptureIsRejectedWithItsClassName() {
    Thread thread = Thread.currentThread();
    Task<String> task = runtime -> thread.getName() + runtime.taskId();

    assertThatThrownBy(() -> FunctionEncoder.encode(task, FunctionKind.TASK, TYPES))
        .hasMessageContaining("java.lang.Thread, which is not Serializable");
  }
}
