package dev.pumphouse.worker.function;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.task.Task;
import dev.pumphouse.task.TaskContext;
import dev.pumphouse.task.TaskFunction;
import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.function.FunctionEncoder.Encoded;
import dev.pumphouse.worker.function.FunctionEncoder.FunctionKind;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Seeded property tests: a value or a function that has been encoded and decoded is
 * indistinguishable from one that has made a round trip through Java serialisation. The comparison
 * covers types, contents, shared references, and the effects of mutation.
 */
class SerialisationEquivalenceTest {
  private static final ClassLoader LOADER = SerialisationEquivalenceTest.class.getClassLoader();
  private static final ValueTypes TYPES = ValueTypes.of(LOADER);
  private static final int SEED_COUNT = 1500;

  private record Pair(Object first, Object second) implements Serializable {}

  private static final class Counter implements Serializable, IntSupplier {
    private static final long serialVersionUID = 1L;
    private int count;
    private transient int transientCount = 100;

    @Override
    public int getAsInt() {
      return count++ + 1000 * transientCount++;
    }
  }

  /** The wrapper that a direct call of the lambda's body would skip. */
  private interface Transactional extends Task<Object> {
    Object runInTransaction(TaskContext runtime);

    @Override
    default Object run(TaskContext runtime) {
      return "BEGIN " + runInTransaction(runtime) + " COMMIT";
    }
  }

  /** Its abstract method differs from the interface method only in its parameters. */
  private interface Overloaded extends TaskFunction<Object, Object> {
    Object apply(TaskContext runtime, Object input, String extra);

    @Override
    default Object apply(TaskContext runtime, Object input) {
      return apply(runtime, input, "extra");
    }
  }

  private interface Covariant extends Task<String> {
    @Override
    String run(TaskContext runtime);
  }

  /** Generates object graphs in which any object can occur several times. */
  private static final class Generator {
    private static final String[] TEXTS = {
      "a", "\0", "ñ", "€", "😀", "\n", "😀".substring(0, 1), "😀".substring(1)
    };

    private final Random random;
    private final List<Object> generated = new ArrayList<>();

    Generator(int seed) {
      random = new Random(seed * 0x9E3779B97F4A7C15L);
    }

    Object generateValue(int depth) {
      if (!generated.isEmpty() && random.nextInt(4) == 0) {
        return generated.get(random.nextInt(generated.size()));
      }
      Object value = depth > 0 && random.nextInt(3) == 0 ? generateParent(depth) : generateLeaf();
      generated.add(value);
      return value;
    }

    private Object generateLeaf() {
      return switch (random.nextInt(16)) {
        case 0 -> null;
        case 1 -> random.nextBoolean();
        case 2 -> random.nextInt();
        case 3 -> random.nextLong();
        case 4 -> List.of(Double.NaN, -0.0, 1.5, (short) 1, 'c', 1f).get(random.nextInt(6));
        case 5, 6, 7 ->
            random
                .ints(random.nextInt(4), 0, TEXTS.length)
                .mapToObj(index -> TEXTS[index])
                .collect(Collectors.joining());
        case 8, 9, 10 -> new byte[] {(byte) random.nextInt(), 0};
        case 11 -> new int[] {random.nextInt()};
        case 12 -> new Counter();
        case 13 -> new AtomicInteger(random.nextInt());
        case 14 -> new BitSet();
        default ->
            List.of(DayOfWeek.MONDAY, LocalDate.EPOCH, BigDecimal.TEN, int.class)
                .get(random.nextInt(4));
      };
    }

    private Object generateParent(int depth) {
      Object first = generateValue(depth - 1);
      Object second = generateValue(depth - 1);
      Map<String, Object> entries = new LinkedHashMap<>(4, 1, /* accessOrder= */ true);
      entries.put("first", first);
      entries.put("second", second);
      return switch (random.nextInt(9)) {
        case 0 -> new Pair(first, second);
        case 1 -> new Object[] {first, second};
        case 2 -> new ArrayList<>(Arrays.asList(first, second));
        case 3 -> Collections.unmodifiableList(Arrays.asList(first, second));
        case 4 -> List.of(new Pair(first, second));
        case 5 -> new ArrayDeque<>(List.of(new Pair(first, second)));
        case 6 -> new TreeMap<>(entries);
        case 7 ->
            Proxy.newProxyInstance(
                LOADER,
                new Class<?>[] {IntSupplier.class},
                (InvocationHandler & Serializable)
                    (proxy, method, arguments) -> describeAndMutate(first).hashCode());
        default -> entries;
      };
    }

    Task<?> generateTask() {
      Object first = generateValue(3);
      Object second = generateValue(3);
      int number = random.nextInt();
      Task<?> nested = runtime -> describeAndMutate(second);
      List<Task<?>> forms =
          List.of(
              runtime -> describeAndMutate(first, second, number, first),
              runtime -> describeAndMutate(first, nested.run(runtime), second),
              (Transactional) runtime -> describeAndMutate(first, second),
              (Covariant) runtime -> describeAndMutate(first, second),
              new Holder(first, second),
              new Holder(first, second)::describe,
              new Holder(first, second).createLambda(),
              createAnonymousTask(first, second));
      return forms.get(random.nextInt(forms.size()));
    }

    TaskFunction<Object, ?> generateFunction() {
      Object first = generateValue(3);
      Object second = generateValue(3);
      List<TaskFunction<Object, ?>> forms =
          List.of(
              (runtime, input) -> describeIfOdd(input, first, second),
              (Overloaded) (runtime, input, extra) -> extra + describeIfOdd(input, first, second),
              new Holder(first, second),
              new Holder(first, second)::describeFor);
      return forms.get(random.nextInt(forms.size()));
    }
  }

  private record Holder(Object first, Object second)
      implements Task<String>, TaskFunction<Object, String> {
    @Override
    public String run(TaskContext runtime) {
      return describeAndMutate(first, second);
    }

    @Override
    public String apply(TaskContext runtime, Object input) {
      return describeIfOdd(input, first, second);
    }

    private String describe(TaskContext runtime) {
      return "described " + run(runtime);
    }

    private String describeFor(TaskContext runtime, Object input) {
      return "described " + apply(runtime, input);
    }

    Task<String> createLambda() {
      return runtime -> "instance lambda " + run(runtime);
    }
  }

  private static Task<String> createAnonymousTask(Object first, Object second) {
    return new Task<>() {
      @Override
      public String run(TaskContext runtime) {
        return describeAndMutate(first, second);
      }
    };
  }

  /** A task with an even input leaves the captured values unchanged. */
  private static String describeIfOdd(Object input, Object... values) {
    return (Integer) input % 2 == 0 ? "even" : describeAndMutate(values);
  }

  /**
   * Describes the graph, with a number for each identity, and changes all that is mutable in it.
   */
  private static String describeAndMutate(Object... values) {
    StringBuilder description = new StringBuilder();
    appendDescription(values, new IdentityHashMap<>(), description);
    return description.toString();
  }

  @SuppressWarnings("unchecked")
  private static void appendDescription(
      Object value, IdentityHashMap<Object, Integer> identities, StringBuilder out) {
    boolean boxed = value instanceof Boolean || value instanceof Long || value instanceof Double;
    if (value == null || boxed || value instanceof Integer) {
      out.append(value == null ? "null" : value.getClass() + " " + value).append(';');
      return;
    }
    Integer known = identities.putIfAbsent(value, identities.size());
    if (known != null) {
      out.append('#').append(known).append(';');
      return;
    }
    out.append(value instanceof Proxy ? "proxy" : value.getClass().getName()).append('(');
    Collection<?> children = List.of();
    if (value instanceof byte[] bytes) {
      out.append(bytes[0]).append(bytes[1]++);
    } else if (value instanceof int[] numbers) {
      out.append(numbers[0]++);
    } else if (value instanceof IntSupplier supplier) {
      out.append(supplier.getAsInt());
    } else if (value instanceof AtomicInteger number) {
      out.append(number.getAndIncrement());
    } else if (value instanceof BitSet bits) {
      out.append(bits);
      bits.set(bits.length());
    } else if (value instanceof Pair pair) {
      children = Arrays.asList(pair.first(), pair.second());
    } else if (value instanceof Object[] array) {
      children = Arrays.asList(array.clone());
      Collections.reverse(Arrays.asList(array));
    } else if (value instanceof Map<?, ?> map) {
      out.append(map.keySet());
      children = new ArrayList<>(map.values());
      var unused = value instanceof TreeMap ? map.remove("first") : map.get("first");
    } else if (value instanceof Collection<?> collection) {
      children = new ArrayList<>(collection);
      if (value instanceof ArrayList || value instanceof ArrayDeque) {
        ((Collection<Object>) collection).add(1);
      }
    } else {
      out.append(value);
    }
    children.forEach(child -> appendDescription(child, identities, out));
    out.append(')');
  }

  @SuppressWarnings("unchecked")
  private static <T> T copyBySerialisation(T value) throws IOException, ClassNotFoundException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(value);
    }
    return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
  }

  @Test
  void listOfValuesIsEquivalent() throws Exception {
    for (int seed = 0; seed < SEED_COUNT; seed++) {
      Generator generator = new Generator(seed);
      Object[] values = Stream.generate(() -> generator.generateValue(3)).limit(seed % 5).toArray();

      Object[] decoded =
          ValueCodec.decodeAll("it", ByteBuffer.wrap(ValueCodec.encodeAll("it", values)), LOADER);

      assertThat(describeAndMutate(decoded))
          .as("seed %d", seed)
          .isEqualTo(describeAndMutate(copyBySerialisation(values)));
    }
  }

  @Test
  void taskIsEquivalent() throws Throwable {
    for (int seed = 0; seed < SEED_COUNT; seed++) {
      Task<?> task = new Generator(seed).generateTask();
      Encoded encoded = FunctionEncoder.encode(task, FunctionKind.TASK, TYPES);

      assertThat(new TaskInvoker(encoded.function(), TYPES).run(null, encoded.argument()))
          .as("seed %d", seed)
          .isEqualTo(copyBySerialisation(task).run(null));
    }
  }

  @Test
  void batchFunctionOnAReusedWorkerIsEquivalentForEachInput() throws Throwable {
    for (int seed = 0; seed < SEED_COUNT; seed++) {
      Generator generator = new Generator(seed);
      TaskFunction<Object, ?> function = generator.generateFunction();
      TaskInvoker invoker =
          new TaskInvoker(FunctionEncoder.encodeBound(function, TYPES).function(), TYPES);

      for (int input : generator.random.ints(8, 0, 2).toArray()) {
        assertThat(invoker.run(null, ValueCodec.encodeInput(input, TYPES)))
            .as("seed %d", seed)
            .isEqualTo(copyBySerialisation(function).apply(null, input));
      }
    }
  }
}
