package dev.pumphouse.worker;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.NotSerializableException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.StreamCorruptedException;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Java serialisation, with paths as text, {@link Surrogates} and classes from a given loader. A
 * stream that holds a lambda or an anonymous class ends with the checksums of {@link
 * PositionalNames}.
 */
final class ObjectStreams {
  private ObjectStreams() {}

  static byte[] writeValues(
      String description, @Nullable Object[] values, ValueTypes types, boolean withChecksums) {
    BoundedBuffer bytes = new BoundedBuffer();
    bytes.write(ValueCodec.OBJECT_STREAM);
    String rejection;
    try (Output out = new Output(bytes, types, withChecksums)) {
      rejection = out.writeValues(values);
    } catch (StackOverflowError e) {
      throw new ValueException(description + " is nested too deeply to be serialised", null);
    } catch (IOException | RuntimeException e) {
      String reason = e instanceof ValueException ? e.getMessage() : e.toString();
      throw new ValueException(description + " cannot be serialised: " + reason, e);
    }
    if (rejection != null) {
      throw new ValueException(description + " holds " + rejection, null);
    }
    return bytes.toByteArray(description);
  }

  static @Nullable Object[] readValues(String description, byte[] stream, ValueTypes types) {
    try (Input in = new Input(new ByteArrayInputStream(stream), types)) {
      int count = in.readInt();
      if (count < 0 || count > stream.length) {
        throw new StreamCorruptedException(count + " values in " + stream.length + " bytes");
      }
      @Nullable Object[] values = new Object[count];
      for (int i = 0; i < values.length; i++) {
        values[i] = in.readObject();
      }
      in.verifyChecksums();
      return values;
    } catch (IOException
        | ClassNotFoundException
        | RuntimeException
        | LinkageError
        | StackOverflowError e) {
      throw ValueException.ofDecodingFailure(description, e);
    }
  }

  /** Stored values contain the name of this class and of its component. */
  private record PathText(String text) implements Serializable {
    private Object readResolve() {
      return PathEncoding.fromText(text);
    }
  }

  /** A path whose bytes have no exact text. Stored values contain this name too. */
  private record PathUri(String uri, boolean absolute) implements Serializable {
    private Object readResolve() {
      return PathEncoding.fromUri(uri, absolute);
    }
  }

  private static final class Output extends ObjectOutputStream {
    private final List<Class<?>> applicationClasses = new ArrayList<>();

    /** The names of the classes that declare the lambda bodies which the stream refers to. */
    private final Set<String> lambdaOwners = new HashSet<>();

    private final Set<Object> builtFromParts = Collections.newSetFromMap(new IdentityHashMap<>());
    private final ValueTypes types;
    private final boolean withChecksums;
    private boolean hasLambda;
    private @Nullable Object lastUnsupported;

    Output(OutputStream out, ValueTypes types, boolean withChecksums) throws IOException {
      super(out);
      this.types = types;
      this.withChecksums = withChecksums;
      enableReplaceObject(true);
    }

    /** Returns a description of the object that cannot be encoded, if there is one. */
    @Nullable String writeValues(@Nullable Object[] values) throws IOException {
      writeInt(values.length);
      try {
        for (Object value : values) {
          writeObject(value);
        }
      } catch (NotSerializableException e) {
        return describeUnsupported(values, String.valueOf(e.getMessage()));
      }
      if (withChecksums) {
        writeChecksums();
      }
      String cycle = builtFromParts.isEmpty() ? null : PathFinder.findCycle(values, builtFromParts);
      return cycle == null
          ? null
          : "a record or an Optional that contains itself, and so cannot be rebuilt, at " + cycle;
    }

    private String describeUnsupported(@Nullable Object[] values, String className) {
      String text = "a " + className + ", which is not Serializable";
      Object object = lastUnsupported;
      if (object == null || !className.startsWith(object.getClass().getName())) {
        return text; // A writeObject method threw the exception.
      }
      String path =
          values.length == 1 && values[0] == object ? null : PathFinder.findObject(values, object);
      String located = path == null ? text : text + ", at " + path;
      if (types.legacy || object.getClass().isHidden()) {
        return located;
      }
      return object instanceof Record
          ? located + ". Open the record's package in its module, or register a codec"
          : located + ". Leave it out, make it a record or Serializable, or register a codec";
    }

    @Override
    protected Object replaceObject(Object value) {
      if (value instanceof SerializedLambda lambda) {
        hasLambda = true;
        if (PositionalNames.isPositionalMethod(lambda.getImplMethodName())) {
          lambdaOwners.add(lambda.getCapturingClass().replace('/', '.'));
        }
      } else if (value instanceof Path path && PathEncoding.isDefaultPath(path)) {
        return PathEncoding.hasExactText(path)
            ? new PathText(PathEncoding.toText(path))
            : new PathUri(PathEncoding.toUri(path), path.isAbsolute());
      } else {
        Object surrogate =
            types.legacy ? value : Surrogates.toSurrogate(value, types, withChecksums);
        if (!(surrogate instanceof Serializable)) {
          lastUnsupported = value;
        } else if (surrogate != value && Surrogates.isBuiltFromParts(surrogate)) {
          builtFromParts.add(value);
        }
        return surrogate;
      }
      return value;
    }

    /** Called once for each class in the stream, a lambda's capturing class included. */
    @Override
    protected void annotateClass(Class<?> type) {
      if (type.getClassLoader() != null) {
        applicationClasses.add(type);
      }
    }

    private void writeChecksums() throws IOException {
      List<Class<?>> positional = new ArrayList<>();
      for (Class<?> type : applicationClasses) {
        if (PositionalNames.isPositionalClass(type) || lambdaOwners.contains(type.getName())) {
          positional.add(type);
        }
      }
      if (hasLambda || !positional.isEmpty()) {
        writeInt(positional.size());
        for (Class<?> type : positional) {
          writeUTF(type.getName());
          writeLong(PositionalNames.getChecksum(type));
        }
      }
    }
  }

  private static final class Input extends ObjectInputStream {
    private final ClassLoader loader;
    private final ValueTypes types;
    private boolean needsChecksums;

    Input(InputStream in, ValueTypes types) throws IOException {
      super(in);
      this.loader = types.loader;
      this.types = types;
      enableResolveObject(true);
    }

    @Override
    protected @Nullable Object resolveObject(@Nullable Object value) {
      return value instanceof Record ? Surrogates.resolveSurrogate(value, types) : value;
    }

    @Override
    protected Class<?> resolveClass(ObjectStreamClass descriptor)
        throws IOException, ClassNotFoundException {
      Class<?> type;
      try {
        type = Class.forName(descriptor.getName(), false, loader);
      } catch (ClassNotFoundException e) {
        type = super.resolveClass(descriptor); // The default resolves the primitive types.
      }
      needsChecksums |= type == SerializedLambda.class || PositionalNames.isPositionalClass(type);
      return type;
    }

    /** The JDK would look for the interfaces in the loader of this class. */
    @Override
    @SuppressWarnings("deprecation") // The JDK's own implementation calls getProxyClass too.
    protected Class<?> resolveProxyClass(String[] names) throws ClassNotFoundException {
      Class<?>[] interfaces = new Class<?>[names.length];
      ClassLoader definingLoader = loader;
      for (int i = 0; i < names.length; i++) {
        interfaces[i] = Class.forName(names[i], false, loader);
        if (!Modifier.isPublic(interfaces[i].getModifiers())) {
          definingLoader = interfaces[i].getClassLoader();
        }
      }
      return Proxy.getProxyClass(definingLoader, interfaces);
    }

    void verifyChecksums() throws IOException, ClassNotFoundException {
      if (!needsChecksums) {
        return;
      }
      if (available() == 0) {
        PositionalNames.checkMissingChecksum();
        return;
      }
      for (int remaining = readInt(); remaining > 0; remaining--) {
        PositionalNames.verifyChecksum(Class.forName(readUTF(), false, loader), readLong());
      }
    }
  }
}
