package dev.pumphouse.worker.function;

import dev.pumphouse.worker.PositionalNames;
import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueException;
import dev.pumphouse.worker.ValueTypes;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Splits the application's code into a function, which is sent once, and each task's argument.
 *
 * <p>A lambda's function names the method that the compiler made of its body, and its argument is
 * what it captured. That avoids an object stream per task, and a generated lambda class in the
 * worker. Any other object is serialised whole, and so is a lambda for which calling that method
 * could differ from calling the lambda. {@link TaskInvoker} decodes both.
 */
public final class FunctionEncoder {
  /**
   * The interface through which the object is called. One object may implement several of these.
   * Stored functions contain the names of these constants.
   */
  public enum FunctionKind {
    TASK("run(Ldev/pumphouse/task/TaskContext;)Ljava/lang/Object;"),
    ACTION("run(Ldev/pumphouse/task/TaskContext;)V"),
    FUNCTION("apply(Ldev/pumphouse/task/TaskContext;Ljava/lang/Object;)Ljava/lang/Object;"),
    CALLABLE("call()Ljava/lang/Object;"),
    RUNNABLE("run()V"),
    /** Each argument is a compiled script: see {@link ScriptClasses}. */
    SCRIPT(""),
    /** Each argument is a method's argument list: see {@link ProxyEncoder}. */
    PROXY("");

    /** The name and descriptor of the interface method that is called. */
    private final String interfaceMethod;

    FunctionKind(String interfaceMethod) {
      this.interfaceMethod = interfaceMethod;
    }
  }

  /**
   * A task, encoded. For one lambda expression, or one class and kind, {@code function} is the same
   * array for as long as the {@link JvmDefaults} do not change, so its identity can key a table.
   */
  @SuppressWarnings("ArrayRecordComponent")
  public record Encoded(byte[] function, byte[] argument, String name) {}

  private static final ClassValue<FunctionEncoder> BY_CLASS =
      new ClassValue<>() {
        @Override
        protected FunctionEncoder computeValue(Class<?> type) {
          return new FunctionEncoder(type);
        }
      };

  private static final Template SCRIPT_TEMPLATE =
      new Template(FunctionHeader.withoutMethod(FunctionKind.SCRIPT.name()), "script");

  private final Class<?> type;
  private final @Nullable Method writeReplace;
  private final Map<FunctionKind, Template> templates = new ConcurrentHashMap<>();

  /** The data that the tasks of one class and kind share. */
  static final class Template {
    final FunctionHeader header;
    final String name;
    private @Nullable JvmDefaults defaults;
    private byte[] function = {};

    Template(FunctionHeader header, String name) {
      this.header = header;
      this.name = name;
    }

    synchronized byte[] getFunction() {
      JvmDefaults current = JvmDefaults.capture();
      if (!current.equals(defaults)) {
        function = header.encode(header.boundValues(), current);
        defaults = current;
      }
      return function;
    }

    byte[] encodeCapturedValues(Object code, @Nullable SerializedLambda lambda, ValueTypes types) {
      return ValueCodec.encodeAll(
          "the task",
          lambda == null || header.owner().isEmpty()
              ? new Object[] {code}
              : getCapturedValues(lambda),
          types);
    }
  }

  private FunctionEncoder(Class<?> type) {
    this.type = type;
    this.writeReplace = type.isHidden() ? findWriteReplace(type) : null;
  }

  /** Encodes code that runs once: all that it holds goes into the argument. */
  public static Encoded encode(Object code, FunctionKind functionKind, ValueTypes types) {
    FunctionEncoder encoder = BY_CLASS.get(code.getClass());
    SerializedLambda lambda = encoder.toSerializedLambda(code);
    Template template = encoder.getTemplate(lambda, functionKind);
    return new Encoded(
        template.getFunction(), template.encodeCapturedValues(code, lambda, types), template.name);
  }

  /** Encodes a batch's function: all that it holds goes with it, and each argument is an input. */
  public static Encoded encodeBound(Object code, ValueTypes types) {
    FunctionEncoder encoder = BY_CLASS.get(code.getClass());
    SerializedLambda lambda = encoder.toSerializedLambda(code);
    Template template = encoder.getTemplate(lambda, FunctionKind.FUNCTION);
    byte[] function =
        template.header.encode(
            template.encodeCapturedValues(code, lambda, types), JvmDefaults.capture());
    return new Encoded(function, new byte[0], template.name);
  }

  /** The function that all scripts share. */
  public static byte[] getScriptFunction() {
    return SCRIPT_TEMPLATE.getFunction();
  }

  private Template getTemplate(@Nullable SerializedLambda lambda, FunctionKind functionKind) {
    return templates.computeIfAbsent(functionKind, kind -> createTemplate(lambda, kind));
  }

  private Template createTemplate(@Nullable SerializedLambda lambda, FunctionKind functionKind) {
    FunctionHeader asObject = FunctionHeader.withoutMethod(functionKind.name());
    if (lambda == null) {
      return new Template(asObject, getSimpleName(type.getName()));
    }
    String method = lambda.getImplMethodName();
    Class<?> owner = loadClass(lambda.getImplClass());
    // The compiler calls the body of a lambda in main "lambda$main$1a2b3c$1".
    int end = method.indexOf('$', "lambda$".length());
    String enclosingMethod =
        method.startsWith("lambda$") && end > 0
            ? method.substring("lambda$".length(), end)
            : method;
    String name = getSimpleName(owner.getName()) + "." + enclosingMethod;
    if (!isDirectCallExact(lambda, owner, functionKind)) {
      return new Template(asObject, name);
    }
    return new Template(
        new FunctionHeader(
            functionKind.name(),
            owner.getName(),
            method,
            lambda.getImplMethodSignature(),
            /* boundValues= */ null,
            lambda.getCapturingClass().replace('/', '.'),
            PositionalNames.isPositionalMethod(method)
                ? PositionalNames.getChecksum(owner)
                : PositionalNames.NO_CHECKSUM,
            /* defaults= */ ""),
        name);
  }

  /** Whether a reflective call of the lambda's method computes what the interface method would. */
  private static boolean isDirectCallExact(
      SerializedLambda lambda, Class<?> owner, FunctionKind functionKind) {
    // Otherwise the interface method is a default method, which may do anything around the lambda.
    boolean implementsKind =
        functionKind.interfaceMethod.equals(
            lambda.getFunctionalInterfaceMethodName()
                + lambda.getFunctionalInterfaceMethodSignature());
    // Reflection cannot make a non-virtual call, except of a private method such as a lambda body.
    int kind = lambda.getImplMethodKind();
    boolean reflectable =
        kind != MethodHandleInfo.REF_newInvokeSpecial
            && (kind != MethodHandleInfo.REF_invokeSpecial
                || lambda.getImplMethodName().startsWith("lambda$"));
    // This also excludes the JDK, some of whose methods depend on their caller.
    boolean accessible = owner.getModule().isOpen(owner.getPackageName());
    return implementsKind && reflectable && accessible;
  }

  private Class<?> loadClass(String internalName) {
    try {
      return Class.forName(internalName.replace('/', '.'), false, type.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new ValueException("the lambda " + type.getName() + " cannot be serialised", e);
    }
  }

  private @Nullable SerializedLambda toSerializedLambda(Object code) {
    try {
      return writeReplace != null && writeReplace.invoke(code) instanceof SerializedLambda lambda
          ? lambda
          : null;
    } catch (ReflectiveOperationException e) {
      throw new ValueException("the lambda " + type.getName() + " cannot be serialised", e);
    }
  }

  private static @Nullable Object[] getCapturedValues(SerializedLambda lambda) {
    @Nullable Object[] values = new Object[lambda.getCapturedArgCount()];
    for (int i = 0; i < values.length; i++) {
      values[i] = lambda.getCapturedArg(i);
    }
    return values;
  }

  private static @Nullable Method findWriteReplace(Class<?> type) {
    for (Method method : type.getDeclaredMethods()) {
      // A lambda in a module that is not open to this one goes through an object stream instead.
      if (method.getName().equals("writeReplace") && method.trySetAccessible()) {
        return method;
      }
    }
    return null;
  }

  private static String getSimpleName(String className) {
    return className.substring(className.lastIndexOf('.') + 1);
  }
}
