package dev.pumphouse.worker;

import java.io.Serializable;
import java.lang.annotation.Annotation;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Splits an object into named parts, and rebuilds it from them. A record's parts are its
 * components, an enum constant's part is its name, and a Kotlin object has none. Other classes have
 * no parts. Immutable.
 */
final class ClassLayout {
  /** No class or member name may contain this. */
  private static final String SEPARATOR = ";";

  final Class<?> type;

  /** The names of the encoded parts, which may be those of another build of a record. */
  final String[] partNames;

  private final @Nullable Field singletonField;
  private final @Nullable Constructor<?> constructor;

  /** For each component: its field or accessor, its index among the parts or -1, its default. */
  private final AccessibleObject[] getters;

  private final int[] partIndexes;
  private final @Nullable Object[] defaults;

  private final String descriptor;
  private final String descriptorWithChecksum;

  private ClassLayout(Class<?> type, String @Nullable [] encodedNames)
      throws ReflectiveOperationException {
    RecordComponent[] components =
        type.isRecord() ? type.getRecordComponents() : new RecordComponent[0];
    String[] names = new String[components.length];
    Class<?>[] componentTypes = new Class<?>[components.length];
    boolean accessible = type.isRecord() && !hasSerialisationHook(type);
    getters = new AccessibleObject[components.length];
    partIndexes = new int[components.length];
    defaults = new Object[components.length];
    for (int i = 0; i < components.length; i++) {
      names[i] = components[i].getName();
      componentTypes[i] = components[i].getType();
      // Serialisation reads the field too. A module may export a record and not open it.
      Field field = type.getDeclaredField(names[i]);
      getters[i] = field.trySetAccessible() ? field : components[i].getAccessor();
      accessible &= getters[i].trySetAccessible();
      partIndexes[i] = encodedNames == null ? i : Arrays.asList(encodedNames).indexOf(names[i]);
      defaults[i] =
          partIndexes[i] < 0 ? Array.get(Array.newInstance(componentTypes[i], 1), 0) : null;
    }
    Constructor<?> canonical = accessible ? type.getDeclaredConstructor(componentTypes) : null;
    this.type = type;
    constructor = canonical != null && canonical.trySetAccessible() ? canonical : null;
    singletonField = type.isRecord() || type.isEnum() ? null : findSingletonField(type);
    partNames = encodedNames != null ? encodedNames : type.isEnum() ? new String[] {"name"} : names;
    descriptor = formatDescriptor(PositionalNames.NO_CHECKSUM);
    descriptorWithChecksum =
        hasParts() && PositionalNames.isPositionalClass(type)
            ? formatDescriptor(PositionalNames.getChecksum(type))
            : descriptor;
  }

  static ClassLayout of(Class<?> type) {
    return of(type, null);
  }

  private static ClassLayout of(Class<?> type, String @Nullable [] encodedNames) {
    try {
      return new ClassLayout(type, encodedNames);
    } catch (ReflectiveOperationException e) {
      throw new ValueException("record " + type.getName() + " is malformed: " + e, e);
    }
  }

  /** Returns the layout that rebuilds the objects which were encoded with {@code descriptor}. */
  static ClassLayout parse(String descriptor, ClassLoader loader) throws ClassNotFoundException {
    String[] fields = descriptor.split(SEPARATOR, -1);
    Class<?> type = Class.forName(fields[0], false, loader);
    if (PositionalNames.isPositionalClass(type)) {
      PositionalNames.verifyChecksum(type, Long.parseLong(fields[1]));
    }
    return of(type, Arrays.copyOfRange(fields, 2, fields.length));
  }

  private String formatDescriptor(long checksum) {
    String prefix = type.getName() + SEPARATOR + checksum;
    return partNames.length == 0 ? prefix : prefix + SEPARATOR + String.join(SEPARATOR, partNames);
  }

  /** The class's name, the checksum of {@link PositionalNames}, and the names of the parts. */
  String getDescriptor(boolean withChecksum) {
    return withChecksum ? descriptorWithChecksum : descriptor;
  }

  static boolean hasSerialisationHook(Class<?> type) {
    if (Serializable.class.isAssignableFrom(type)) {
      for (Method method : type.getDeclaredMethods()) {
        if (List.of("writeReplace", "readResolve").contains(method.getName())) {
          return true;
        }
      }
    }
    return false;
  }

  /**
   * Kotlin keeps an object in the field {@code INSTANCE} of its class, and a companion object in a
   * field of the enclosing class that has the companion's name.
   */
  private static @Nullable Field findSingletonField(Class<?> type) {
    if (type.getClassLoader() == null) {
      return null;
    }
    Field field = findConstant(type, "INSTANCE", type);
    if (field == null && type.isMemberClass()) {
      field = findConstant(type.getDeclaringClass(), type.getSimpleName(), type);
    }
    if (field != null) {
      for (Annotation annotation : type.getDeclaredAnnotations()) {
        if (annotation.annotationType().getName().equals("kotlin.Metadata")) {
          return field.trySetAccessible() ? field : null;
        }
      }
    }
    return null;
  }

  private static @Nullable Field findConstant(Class<?> owner, String name, Class<?> fieldType) {
    try {
      Field field = owner.getDeclaredField(name);
      boolean constant =
          Modifier.isStatic(field.getModifiers()) && Modifier.isFinal(field.getModifiers());
      return constant && field.getType() == fieldType ? field : null;
    } catch (NoSuchFieldException | NoClassDefFoundError e) {
      return null;
    }
  }

  private boolean hasParts() {
    return constructor != null || singletonField != null || type.isEnum();
  }

  /** Returns null if {@code value}, an instance of this layout's class, cannot be split. */
  @Nullable Object @Nullable [] toParts(Object value) throws ReflectiveOperationException {
    if (value instanceof Enum<?> constant) {
      return new Object[] {constant.name()};
    }
    if (singletonField != null) {
      return singletonField.get(null) == value ? new Object[0] : null;
    }
    if (constructor == null) {
      return null;
    }
    @Nullable Object[] parts = new Object[getters.length];
    for (int i = 0; i < parts.length; i++) {
      parts[i] =
          getters[i] instanceof Field field
              ? field.get(value)
              : ((Method) getters[i]).invoke(value);
    }
    return parts;
  }

  @SuppressWarnings({"unchecked", "rawtypes"}) // The class is known to be an enum.
  Object fromParts(@Nullable Object[] parts) throws ReflectiveOperationException {
    if (type.isEnum()) {
      return Enum.valueOf((Class) type, String.valueOf(parts[0]));
    }
    if (singletonField != null) {
      return singletonField.get(null);
    }
    if (constructor == null) {
      throw new ValueException(
          type.getName() + " was encoded as a record, an enum or a Kotlin object, and is none here",
          null);
    }
    @Nullable Object[] arguments = new Object[partIndexes.length];
    for (int i = 0; i < arguments.length; i++) {
      arguments[i] = partIndexes[i] < 0 ? defaults[i] : parts[partIndexes[i]];
    }
    try {
      return constructor.newInstance(arguments);
    } catch (InvocationTargetException e) {
      if (e.getCause() instanceof VirtualMachineError error) {
        throw error;
      }
      throw new ValueException(
          "the constructor of " + type.getName() + " threw " + e.getCause(), e.getCause());
    } catch (IllegalArgumentException e) {
      throw new ValueException(
          "a component of " + type.getName() + " has changed its type since it was encoded", e);
    }
  }
}
