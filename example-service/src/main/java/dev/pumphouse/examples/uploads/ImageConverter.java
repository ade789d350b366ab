package dev.pumphouse.examples.uploads;

import java.io.IOException;

/** The risky code: it gives untrusted bytes to native decoders. */
public interface ImageConverter {
  /**
   * Returns a JPEG thumbnail of {@code image}.
   *
   * @throws IOException if {@code image} is not a valid image
   */
  byte[] createThumbnail(byte[] image) throws IOException;
}
