package dev.pumphouse.worker.function;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.task.Task;
import dev.pumphouse.worker.ValueCodec;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A compiled script's class files, as one argument. Each attempt gets fresh classes and statics.
 */
public final class ScriptClasses extends ClassLoader {
  private final Map<String, byte[]> classFiles = new HashMap<>();

  private ScriptClasses(ClassLoader parent) {
    super(parent);
  }

  /** {@code main} implements {@link Task}; the other classes are nested in it. */
  public static byte[] pack(String main, Map<String, byte[]> classFiles) {
    List<Object> fields = new ArrayList<>(List.of(main));
    for (Map.Entry<String, byte[]> classFile : classFiles.entrySet()) {
      fields.add(classFile.getKey());
      fields.add(classFile.getValue());
    }
    return ValueCodec.encodeAll("the compiled script", fields.toArray());
  }

  static Task<?> loadScript(byte[] packed, ClassLoader parent) throws ReflectiveOperationException {
    @Nullable Object[] fields = ValueCodec.decodeAll("the script", ByteBuffer.wrap(packed), parent);
    ScriptClasses loader = new ScriptClasses(parent);
    for (int i = 1; i < fields.length; i += 2) {
      loader.classFiles.put((String) fields[i], (byte[]) fields[i + 1]);
    }
    Class<?> main = loader.findClass((String) requireNonNull(fields[0]));
    return (Task<?>) main.getConstructor().newInstance();
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    byte[] bytes = classFiles.get(name);
    if (bytes == null) {
      throw new ClassNotFoundException(name);
    }
    return defineClass(name, bytes, 0, bytes.length);
  }
}
