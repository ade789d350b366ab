package dev.pumphouse.worker.function;

import dev.pumphouse.worker.PathEncoding;
import java.io.File;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Currency;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.UUID;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Records the mutable state of an object graph, and later tells whether that is unchanged. The
 * check takes time only for mutable arrays, collections and fields, and far less than decoding
 * them.
 */
final class MutationDetector {
  private static final Set<Class<?>> IMMUTABLE_CLASSES =
      Set.of(
          String.class,
          Boolean.class,
          Character.class,
          Byte.class,
          Short.class,
          Integer.class,
          Long.class,
          Float.class,
          Double.class,
          BigInteger.class,
          BigDecimal.class,
          Class.class,
          Currency.class,
          File.class,
          Locale.class,
          OptionalDouble.class,
          OptionalInt.class,
          OptionalLong.class,
          Pattern.class,
          URI.class,
          UUID.class);

  private static final Set<String> IMMUTABLE_COLLECTION_SUPERCLASSES =
      Set.of(
          "java.util.ImmutableCollections$AbstractImmutableCollection",
          "java.util.ImmutableCollections$AbstractImmutableMap",
          "com.google.common.collect.ImmutableCollection",
          "com.google.common.collect.ImmutableMap");

  private final List<BooleanSupplier> checks = new ArrayList<>();

  private MutationDetector() {}

  /** Returns null if some state that {@code roots} reach cannot be observed. */
  static @Nullable MutationDetector create(@Nullable Object[] roots) {
    MutationDetector detector = new MutationDetector();
    Set<Object> visited = Collections.newSetFromMap(new IdentityHashMap<>());
    ArrayDeque<@Nullable Object[]> pending = new ArrayDeque<>();
    pending.add(roots);
    while (!pending.isEmpty()) {
      for (Object object : pending.remove()) {
        if (object != null
            && !isImmutable(object)
            && visited.add(object)
            && !detector.recordState(object, pending)) {
          return null;
        }
      }
    }
    return detector;
  }

  boolean isUnchanged() {
    for (BooleanSupplier check : checks) {
      if (!check.getAsBoolean()) {
        return false;
      }
    }
    return true;
  }

  /** An enum constant is not decoded again, whatever its fields hold. */
  private static boolean isImmutable(Object object) {
    return IMMUTABLE_CLASSES.contains(object.getClass())
        || object instanceof Enum
        || object.getClass().getPackageName().equals("java.time")
        || PathEncoding.isDefaultPath(object);
  }

  /** Adds the references of {@code object} to {@code pending}. Returns false if inaccessible. */
  private boolean recordState(Object object, Collection<@Nullable Object[]> pending) {
    Class<?> type = object.getClass();
    if (object instanceof Object[] array) {
      @Nullable Object[] elements = array.clone();
      pending.add(elements);
      checks.add(() -> areIdentical(array, elements));
    } else if (type.isArray()) {
      int length = Array.getLength(object);
      Object copy = Array.newInstance(type.getComponentType(), length);
      System.arraycopy(object, 0, copy, 0, length);
      checks.add(() -> Objects.deepEquals(object, copy));
    } else if (object instanceof Optional<?> optional) {
      pending.add(new @Nullable Object[] {optional.orElse(null)});
    } else if (object instanceof Collection<?> collection && hasOnlyElements(type)) {
      recordElements(collection, type, pending);
      pending.add(new @Nullable Object[] {getComparator(object)});
    } else if (object instanceof Map<?, ?> map && hasOnlyElements(type)) {
      recordElements(map.keySet(), type, pending);
      recordElements(map.values(), type, pending);
      pending.add(new @Nullable Object[] {getComparator(object)});
    } else {
      return recordFields(object, pending);
    }
    return true;
  }

  /** Whether a collection's state is its elements, in order, and any comparator. */
  private static boolean hasOnlyElements(Class<?> collectionType) {
    String packageName = collectionType.getPackageName();
    return packageName.equals("java.util")
        || packageName.equals("java.util.concurrent")
        || isImmutableCollection(collectionType);
  }

  private static boolean isImmutableCollection(Class<?> collectionType) {
    for (Class<?> type = collectionType; type != null; type = type.getSuperclass()) {
      if (IMMUTABLE_COLLECTION_SUPERCLASSES.contains(type.getName())) {
        return true;
      }
    }
    return false;
  }

  private void recordElements(
      Collection<?> view, Class<?> collectionType, Collection<@Nullable Object[]> pending) {
    @Nullable Object[] elements = view.toArray();
    pending.add(elements);
    if (!isImmutableCollection(collectionType)) {
      checks.add(() -> areIdentical(view.toArray(), elements));
    }
  }

  private static @Nullable Object getComparator(Object collection) {
    if (collection instanceof SortedSet<?> set) {
      return set.comparator();
    } else if (collection instanceof SortedMap<?, ?> map) {
      return map.comparator();
    } else if (collection instanceof PriorityQueue<?> queue) {
      return queue.comparator();
    }
    return collection instanceof PriorityBlockingQueue<?> queue ? queue.comparator() : null;
  }

  private boolean recordFields(Object object, Collection<@Nullable Object[]> pending) {
    for (Class<?> type = object.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (Modifier.isStatic(field.getModifiers())) {
          continue;
        }
        if (!field.trySetAccessible()) {
          return false;
        }
        Object value = readField(field, object);
        pending.add(new @Nullable Object[] {value});
        if (!Modifier.isFinal(field.getModifiers())) {
          checks.add(
              field.getType().isPrimitive()
                  ? () -> Objects.equals(readField(field, object), value)
                  : () -> readField(field, object) == value);
        }
      }
    }
    return true;
  }

  private static @Nullable Object readField(Field field, Object object) {
    try {
      return field.get(object);
    } catch (IllegalAccessException e) {
      throw new LinkageError("field " + field + " was made accessible, and is not", e);
    }
  }

  private static boolean areIdentical(@Nullable Object[] current, @Nullable Object[] recorded) {
    return Arrays.equals(current, recorded, (first, second) -> first == second ? 0 : 1);
  }
}
