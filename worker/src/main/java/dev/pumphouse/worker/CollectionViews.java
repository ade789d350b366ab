package dev.pumphouse.worker;

import java.lang.reflect.Modifier;
import java.util.AbstractMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Copies views, such as {@code map.keySet()} and {@code list.subList(...)}, into serialisable
 * collections. A view is a collection whose class the application cannot name, so that a copy with
 * the same interface can take its place.
 */
final class CollectionViews {
  private CollectionViews() {}

  static boolean isLibraryClass(Class<?> type) {
    String name = type.getName();
    return name.startsWith("java.util.")
        || name.startsWith("kotlin.collections.")
        || name.startsWith("com.google.common.collect.");
  }

  private static boolean isViewClass(Class<?> type) {
    return type.isAnonymousClass()
        || (isLibraryClass(type) && !Modifier.isPublic(type.getModifiers()))
        // These are internal to Kotlin, which the JVM sees as public.
        || type.getPackageName().equals("kotlin.collections.builders");
  }

  /** Returns a copy with the same order, or null if {@code value} is no view. */
  static @Nullable Object copyView(Object value) {
    if (!isViewClass(value.getClass())) {
      return null;
    } else if (value instanceof Map.Entry<?, ?> entry) {
      return new AbstractMap.SimpleImmutableEntry<>(entry);
    } else if (value instanceof List<?> list) {
      return new ArrayList<>(list);
    } else if (value instanceof SortedSet<?> set) {
      return new TreeSet<>(set);
    } else if (value instanceof SortedMap<?, ?> map) {
      return new TreeMap<>(map);
    } else if (value instanceof Queue<?> queue) {
      return new ArrayDeque<>(queue);
    } else if (value instanceof Set<?> set) {
      // A view of an IdentityHashMap can hold equal elements, of which the copy would keep one.
      Set<?> copy = new LinkedHashSet<>(set);
      return copy.size() < set.size() ? null : copy;
    } else if (value instanceof Map<?, ?> map) {
      Map<?, ?> copy = new LinkedHashMap<>(map);
      return copy.size() < map.size() ? null : copy;
    }
    return value instanceof Collection<?> collection ? new ArrayList<>(collection) : null;
  }
}
