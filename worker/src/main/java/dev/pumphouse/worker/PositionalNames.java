package dev.pumphouse.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.zip.CRC32;

/**
 * Guards the names that a compiler assigns by position, such as {@code lambda$main$1a2b$1} and
 * {@code Main$1}. In another build, such a name can denote other code. So the name is encoded with
 * a checksum of its class file, and is used only where the class file is the same.
 */
public final class PositionalNames {
  /** Set to true in a worker whose classes come from the agent's host, and so from any build. */
  public static final String REQUIRE_CHECKSUM_PROPERTY = "pumphouse.requireClassChecksums";

  /** The class has no class file, or release 0.1.0 encoded the name. */
  public static final long NO_CHECKSUM = 0;

  private static final ClassValue<Long> CHECKSUMS =
      new ClassValue<>() {
        @Override
        protected Long computeValue(Class<?> type) {
          return computeChecksum(type);
        }
      };

  private PositionalNames() {}

  public static boolean isPositionalMethod(String methodName) {
    return methodName.indexOf('$') >= 0;
  }

  /**
   * Whether {@code type} is anonymous or local, or nested in such a class. The class of an enum
   * constant is anonymous too, but the constant is serialised by its name.
   */
  static boolean isPositionalClass(Class<?> type) {
    return type.getClassLoader() != null
        && !type.isHidden()
        && type.getCanonicalName() == null
        && !type.isArray()
        && !Enum.class.isAssignableFrom(type);
  }

  public static long getChecksum(Class<?> type) {
    return CHECKSUMS.get(type);
  }

  /** Whether this worker's classes can be of another build than the application's. */
  public static boolean isChecksumRequired() {
    return Boolean.getBoolean(REQUIRE_CHECKSUM_PROPERTY);
  }

  /** Throws unless {@code type} has the class file that {@code checksum} was computed from. */
  public static void verifyChecksum(Class<?> type, long checksum) {
    if (checksum == NO_CHECKSUM) {
      checkMissingChecksum();
    } else if (checksum != getChecksum(type)) {
      throw createError("class " + type.getName() + " has changed since it was stored");
    }
  }

  /** Throws if a positional name without a checksum cannot be trusted in this JVM. */
  static void checkMissingChecksum() {
    if (isChecksumRequired()) {
      throw createError("it was stored without a checksum of its class");
    }
  }

  private static ValueException createError(String reason) {
    return new ValueException(
        "the name of a lambda, anonymous class or local class may denote other code in this build: "
            + reason
            + ". Store it again from this build, or use a method reference or a top-level or member"
            + " class",
        null);
  }

  private static long computeChecksum(Class<?> type) {
    boolean namedLocalClass = isPositionalClass(type) && !type.isAnonymousClass();
    return namedLocalClass && !declaresSerialisableLambda(type)
        ? computeScopeChecksum(type)
        : computeClassFileChecksum(type);
  }

  private static boolean declaresSerialisableLambda(Class<?> type) {
    return Arrays.stream(type.getDeclaredMethods())
        .anyMatch(method -> method.getName().equals("$deserializeLambda$"));
  }

  /** The methods around a local class identify it, so it stays valid when its own code changes. */
  private static long computeScopeChecksum(Class<?> type) {
    StringBuilder scope = new StringBuilder();
    for (Class<?> inner = type; inner != null; inner = inner.getEnclosingClass()) {
      scope.append(inner.getEnclosingMethod()).append(inner.getEnclosingConstructor());
    }
    return computeChecksum(scope.toString().getBytes(UTF_8));
  }

  private static long computeChecksum(byte[] bytes) {
    CRC32 crc = new CRC32();
    crc.update(bytes);
    return (long) bytes.length << Integer.SIZE | crc.getValue();
  }

  private static long computeClassFileChecksum(Class<?> type) {
    String resource = "/" + type.getName().replace('.', '/') + ".class";
    try (InputStream classFile = type.getResourceAsStream(resource)) {
      return classFile == null ? NO_CHECKSUM : computeChecksum(classFile.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
