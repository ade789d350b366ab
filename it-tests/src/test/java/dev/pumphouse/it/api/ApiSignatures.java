package dev.pumphouse.it.api;

import static java.util.stream.Collectors.joining;

import com.google.common.reflect.ClassPath;
import com.google.common.reflect.TypeToken;
import java.io.IOException;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.Arrays;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Consumer;

/**
 * Describes the public API as a set of facts that programs can depend on, in source or in binary
 * form. A compatible change only adds facts, and an incompatible one removes at least one.
 */
public final class ApiSignatures {
  private static final Set<String> API_PACKAGES =
      Set.of("dev.pumphouse.client", "dev.pumphouse.task");

  private ApiSignatures() {}

  /** Prints the facts of the Pumphouse jars on the class path. */
  public static void main(String[] arguments) throws IOException {
    listFacts().forEach(System.out::println);
  }

  static SortedSet<String> listFacts() throws IOException {
    SortedSet<String> facts = new TreeSet<>();
    for (ClassPath.ClassInfo info :
        ClassPath.from(ApiSignatures.class.getClassLoader()).getAllClasses()) {
      if (API_PACKAGES.contains(info.getPackageName()) && isVisible(info.load())) {
        Class<?> type = info.load();
        describeType(type, fact -> facts.add(shorten(type.getName() + ": " + fact)));
      }
    }
    return facts;
  }

  static void describeType(Class<?> type, Consumer<String> facts) {
    facts.accept(
        (type.isInterface() ? "interface" : type.isEnum() ? "enum" : "class")
            + formatTypeParameters(type.getTypeParameters()));
    for (TypeToken<?> supertype : TypeToken.of(type).getTypes()) {
      if (supertype.getRawType() != type && isVisible(supertype.getRawType())) {
        facts.accept("is a " + supertype);
      }
    }
    if (Serializable.class.isAssignableFrom(type) && !type.isInterface() && !type.isEnum()) {
      facts.accept("serialVersionUID " + ObjectStreamClass.lookup(type).getSerialVersionUID());
    }
    boolean hasSubtypes = type.isInterface() || type.getConstructors().length > 0;
    if (hasSubtypes && !Modifier.isFinal(type.getModifiers()) && !type.isSealed()) {
      facts.accept(
          "subtypes must implement "
              + Arrays.stream(type.getMethods())
                  .filter(method -> Modifier.isAbstract(method.getModifiers()))
                  .map(method -> method.getName() + "/" + method.getParameterCount())
                  .sorted()
                  .toList());
    }
    for (Field field : type.getFields()) {
      facts.accept(
          formatStatic(field) + field.getGenericType().getTypeName() + " " + field.getName());
    }
    for (Constructor<?> constructor : type.getConstructors()) {
      facts.accept("new" + formatParameters(constructor));
    }
    for (Method method : type.getMethods()) {
      if (!method.getDeclaringClass().getName().startsWith("java.") && !method.isSynthetic()) {
        facts.accept(formatMethod(method));
      }
    }
  }

  private static boolean isVisible(Class<?> type) {
    return Modifier.isPublic(type.getModifiers())
        && (type.getEnclosingClass() == null || isVisible(type.getEnclosingClass()));
  }

  /** The generic signature binds source code, and the erased one binds class files. */
  private static String formatMethod(Method method) {
    String generic = formatTypeParameters(method.getTypeParameters());
    String signature =
        method.getName()
            + generic
            + formatParameters(method)
            + " returns "
            + method.getGenericReturnType().getTypeName();
    MethodType erased = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
    return formatStatic(method) + signature + (signature.contains("<") ? " erased " + erased : "");
  }

  private static String formatStatic(Member member) {
    return Modifier.isStatic(member.getModifiers()) ? "static " : "";
  }

  private static String formatParameters(Executable executable) {
    String exceptions = formatTypes(executable.getGenericExceptionTypes());
    return "("
        + formatTypes(executable.getGenericParameterTypes())
        + (executable.isVarArgs() ? "...)" : ")")
        + (exceptions.isEmpty() ? "" : " throws " + exceptions);
  }

  private static String formatTypeParameters(TypeVariable<?>[] variables) {
    return variables.length == 0
        ? ""
        : Arrays.stream(variables)
            .map(variable -> variable + " extends " + formatTypes(variable.getBounds()))
            .collect(joining(", ", "<", ">"));
  }

  private static String formatTypes(Type[] types) {
    return Arrays.stream(types).map(Type::getTypeName).collect(joining(", "));
  }

  private static String shorten(String fact) {
    return fact.replace("dev.pumphouse.", "")
        .replace(" extends java.lang.Object", "")
        .replaceAll("java\\.lang\\.(?=[A-Z])", "");
  }
}
