package dev.pumphouse.examples.uploads;

import java.awt.Color;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import javax.imageio.ImageIO;

/** An ordinary class, which knows nothing of Pumphouse. */
final class ImageIoConverter implements ImageConverter {
  private static final int MAX_EDGE_PIXELS = 200;

  /** Loads the classes and native libraries that a conversion needs. */
  static void warmUp() throws IOException {
    ImageIO.setUseCache(false);
    BufferedImage sample = new BufferedImage(640, 480, BufferedImage.TYPE_INT_RGB);
    var unused = new ImageIoConverter().createThumbnail(encodeJpeg(sample));
  }

  @Override
  public byte[] createThumbnail(byte[] image) throws IOException {
    BufferedImage original = ImageIO.read(new ByteArrayInputStream(image));
    if (original == null) {
      throw new IOException("the upload is not a JPEG, PNG, GIF, BMP or TIFF image");
    }
    double scale =
        Math.min(1, (double) MAX_EDGE_PIXELS / Math.max(original.getWidth(), original.getHeight()));
    int width = Math.max(1, (int) Math.round(original.getWidth() * scale));
    int height = Math.max(1, (int) Math.round(original.getHeight() * scale));
    BufferedImage thumbnail = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
    Graphics2D graphics = thumbnail.createGraphics();
    graphics.setRenderingHint(
        RenderingHints.KEY_INTERPOLATION, RenderingHints.VALUE_INTERPOLATION_BILINEAR);
    graphics.drawImage(original, 0, 0, width, height, Color.WHITE, null);
    graphics.dispose();
    return encodeJpeg(thumbnail);
  }

  private static byte[] encodeJpeg(BufferedImage image) throws IOException {
    ByteArrayOutputStream jpeg = new ByteArrayOutputStream();
    ImageIO.write(image, "jpeg", jpeg);
    return jpeg.toByteArray();
  }
}
