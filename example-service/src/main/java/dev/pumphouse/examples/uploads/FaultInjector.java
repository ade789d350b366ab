package dev.pumphouse.examples.uploads;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/** Stands in for a decoder's defects: an upload of the text "hang", "spin" or "crash" does that. */
record FaultInjector(ImageConverter delegate) implements ImageConverter {
  private static final int MAX_KEYWORD_BYTES = 16;

  @Override
  public byte[] createThumbnail(byte[] image) throws IOException {
    String keyword = image.length > MAX_KEYWORD_BYTES ? "" : new String(image, ISO_8859_1).strip();
    if (keyword.equals("crash")) {
      Runtime.getRuntime().halt(1);
    }
    // Both loops ignore interrupts.
    while (keyword.equals("hang")) {
      LockSupport.park();
    }
    while (keyword.equals("spin")) {
      Thread.onSpinWait();
    }
    return delegate.createThumbnail(image);
  }
}
