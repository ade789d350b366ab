package dev.pumphouse.task;

import java.io.Serializable;

/**
 * Encodes objects of classes that Pumphouse would otherwise reject, at any depth of a value. Each
 * worker gets a copy of the codec, so it should hold heavy objects in static fields. It must be
 * thread-safe. A named batch resumes only if an equal input is encoded as the same bytes.
 */
public interface Codec extends Serializable {
  /**
   * Whether this codec encodes and decodes objects of exactly this class. Accept only the classes
   * that are meant to be copied: a rejection is what reveals a lambda that captured a whole
   * service.
   */
  boolean supports(Class<?> type);

  byte[] encode(Object value) throws Exception;

  /** {@code type} is the class of the object that was encoded. */
  Object decode(byte[] bytes, Class<?> type) throws Exception;
}
