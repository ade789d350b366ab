package dev.pumphouse.worker;

import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Searches values depth-first, as serialisation does, and returns a path such as {@code
 * Order.lines[2].product}. It misses what only a {@code writeObject} method reaches.
 */
final class PathFinder {
  private static final int MAX_PATH_CHARS = 400;

  private final @Nullable Object target;
  private final Set<Object> acyclicObjects;

  /** True while the object's references are being searched. */
  private final IdentityHashMap<Object, Boolean> visited = new IdentityHashMap<>();

  private final Map<Class<?>, List<Field>> fieldsByClass = new HashMap<>();
  private final StringBuilder path = new StringBuilder();

  private PathFinder(@Nullable Object target, Set<Object> acyclicObjects) {
    this.target = target;
    this.acyclicObjects = acyclicObjects;
  }

  /** Returns the path to {@code target}, or null if there is none. */
  static @Nullable String findObject(@Nullable Object[] values, Object target) {
    return new PathFinder(target, Set.of()).searchValues(values);
  }

  /** Returns a path on which one of {@code objects} occurs twice, or null if there is none. */
  static @Nullable String findCycle(@Nullable Object[] values, Set<Object> objects) {
    return new PathFinder(null, objects).searchValues(values);
  }

  private @Nullable String searchValues(@Nullable Object[] values) {
    for (int i = 0; i < values.length; i++) {
      Object root = values[i];
      if (root != null && searchObject(root)) {
        if (path.length() > MAX_PATH_CHARS) {
          path.replace(MAX_PATH_CHARS / 2, path.length() - MAX_PATH_CHARS / 2, "...");
        }
        String position = "value " + (i + 1) + " of " + values.length;
        if (path.length() == 0) {
          return position;
        }
        return getRootName(root) + path + (values.length == 1 ? "" : " in " + position);
      }
    }
    return null;
  }

  private static String getRootName(Object root) {
    Class<?> type = root.getClass();
    if (CollectionViews.isLibraryClass(type)
        && (root instanceof Collection || root instanceof Map)) {
      return root instanceof Map ? "Map" : root instanceof List ? "List" : "Collection";
    }
    return type.isHidden()
        ? "lambda"
        : type.isAnonymousClass() ? type.getName() : type.getSimpleName();
  }

  private boolean searchObject(@Nullable Object object) {
    if (object == null || object instanceof String || object instanceof Enum) {
      return false;
    }
    if (object == target) {
      return true;
    }
    Boolean inProgress = visited.putIfAbsent(object, true);
    if (inProgress != null) {
      return inProgress && acyclicObjects.contains(object);
    }
    boolean found = searchContents(object) || searchFields(object);
    visited.put(object, false);
    return found;
  }

  /** Searches the containers whose fields are inaccessible or transient. */
  private boolean searchContents(Object object) {
    if (object instanceof Object[] array) {
      return searchElements("", array);
    } else if (object instanceof Optional<?> optional) {
      return searchMember(".get()", optional.orElse(null));
    } else if (object instanceof AtomicReference<?> reference) {
      return searchMember(".get()", reference.get());
    } else if (object instanceof Throwable thrown) {
      return searchMember(".getCause()", thrown.getCause());
    } else if (!isLibraryContainer(object.getClass())) {
      return false; // Iterating an application's lazy collection could query its database.
    } else if (object instanceof Collection<?> collection) {
      return searchElements("", collection.toArray());
    } else if (object instanceof Map.Entry<?, ?> entry) {
      return searchMember(".getKey()", entry.getKey())
          || searchMember(".getValue()", entry.getValue());
    }
    return object instanceof Map<?, ?> map && searchEntries(map);
  }

  private static boolean isLibraryContainer(@Nullable Class<?> type) {
    return type != null
        && (CollectionViews.isLibraryClass(type) || isLibraryContainer(type.getSuperclass()));
  }

  private boolean searchEntries(Map<?, ?> map) {
    for (Map.Entry<?, ?> entry : map.entrySet()) {
      if (searchObject(entry.getValue())) {
        Object key = entry.getKey();
        boolean printable = key == null || key instanceof Number || key instanceof Enum;
        return prependStep(
            key instanceof String ? "[\"" + key + "\"]" : printable ? "[" + key + "]" : "[?]");
      }
    }
    return searchElements(".keySet()", map.keySet().toArray());
  }

  private boolean searchElements(String prefix, @Nullable Object[] elements) {
    for (int i = 0; i < elements.length; i++) {
      if (searchObject(elements[i])) {
        return prependStep(prefix + "[" + i + "]");
      }
    }
    return false;
  }

  private boolean searchFields(Object object) {
    for (Field field :
        fieldsByClass.computeIfAbsent(object.getClass(), PathFinder::listSerialisedFields)) {
      try {
        if (searchObject(field.get(object))) {
          return prependStep("." + field.getName());
        }
      } catch (IllegalAccessException e) {
        throw new LinkageError("field " + field + " was made accessible, and is not", e);
      }
    }
    return false;
  }

  /** In the order of serialisation: a superclass's first, and by name except in a record. */
  private static List<Field> listSerialisedFields(@Nullable Class<?> type) {
    if (type == null
        || type.getClassLoader() == null
        || !(type.isRecord() || Serializable.class.isAssignableFrom(type))) {
      return new ArrayList<>();
    }
    List<Field> fields = listSerialisedFields(type.getSuperclass());
    Field[] declared = type.getDeclaredFields();
    if (!type.isRecord()) {
      Arrays.sort(declared, Comparator.comparing(Field::getName));
    }
    for (Field field : declared) {
      if ((field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0
          && !field.getType().isPrimitive()
          && field.trySetAccessible()) {
        fields.add(field);
      }
    }
    return fields;
  }

  private boolean searchMember(String step, @Nullable Object member) {
    return searchObject(member) && prependStep(step);
  }

  /** Returns true, for a search that has succeeded. */
  private boolean prependStep(String step) {
    path.insert(0, step);
    return true;
  }
}
