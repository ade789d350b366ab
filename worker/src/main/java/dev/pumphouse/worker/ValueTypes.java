package dev.pumphouse.worker;

import dev.pumphouse.task.Codec;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The types that one session's values may have: its classes and its codecs. Thread-safe. */
public final class ValueTypes {
  private static final int MAX_CACHED_LAYOUTS = 1024;

  public final ClassLoader loader;

  /** Whether values are encoded as release 0.1.0 does, which can decode nothing else. */
  final boolean legacy;

  private final byte[] encodedCodecs;
  private volatile @Nullable Object @Nullable [] codecs;

  /** By class for encoding, and by descriptor for decoding. */
  private final Map<Object, ClassLayout> layouts = new ConcurrentHashMap<>();

  private ValueTypes(
      ClassLoader loader, boolean legacy, byte[] encodedCodecs, Object @Nullable [] codecs) {
    this.loader = loader;
    this.legacy = legacy;
    this.encodedCodecs = encodedCodecs;
    this.codecs = codecs;
  }

  /** With no codecs. */
  public static ValueTypes of(ClassLoader loader) {
    return new ValueTypes(loader, /* legacy= */ false, new byte[0], null);
  }

  public static ValueTypes of(ClassLoader loader, List<Codec> codecs) {
    return new ValueTypes(loader, /* legacy= */ false, new byte[0], codecs.toArray());
  }

  /** {@code encodedCodecs} is a list of values, which is decoded when a codec is first needed. */
  public static ValueTypes of(ClassLoader loader, byte[] encodedCodecs) {
    return new ValueTypes(loader, /* legacy= */ false, encodedCodecs, null);
  }

  /** For a worker whose client is of release 0.1.0. */
  public static ValueTypes ofLegacyClient(ClassLoader loader) {
    return new ValueTypes(loader, /* legacy= */ true, new byte[0], null);
  }

  /** Returns the first codec that supports {@code type}, if any. */
  @Nullable Codec findCodec(Class<?> type) {
    @Nullable Object[] candidates = codecs;
    if (candidates == null) {
      candidates = ValueCodec.decodeAll("the codec", ByteBuffer.wrap(encodedCodecs), of(loader));
      codecs = candidates;
    }
    for (Object candidate : candidates) {
      if (candidate instanceof Codec codec && codec.supports(type)) {
        return codec;
      }
    }
    return null;
  }

  ClassLayout getLayout(Class<?> type) {
    ClassLayout layout = layouts.get(type);
    return layout != null ? layout : cacheLayout(type, ClassLayout.of(type));
  }

  /** {@code descriptor} is from {@link ClassLayout#getDescriptor}, possibly of another build. */
  ClassLayout resolveLayout(String descriptor) throws ClassNotFoundException {
    ClassLayout layout = layouts.get(descriptor);
    return layout != null ? layout : cacheLayout(descriptor, ClassLayout.parse(descriptor, loader));
  }

  private ClassLayout cacheLayout(Object key, ClassLayout layout) {
    if (layouts.size() >= MAX_CACHED_LAYOUTS) {
      layouts.clear();
    }
    layouts.put(key, layout);
    return layout;
  }
}
