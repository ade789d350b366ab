package dev.pumphouse.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.HexFormat;

/**
 * Converts a {@link Path} to text and back. A file name is bytes, and {@code toString} replaces
 * those that the JVM's file name charset cannot decode. A URI keeps them.
 */
public final class PathEncoding {
  /** Whether this JVM's file names are UTF-8 bytes or, as on Windows, not bytes at all. */
  private static final boolean HAS_UNICODE_NAMES =
      File.separatorChar != '/' || "UTF-8".equals(System.getProperty("sun.jnu.encoding"));

  private PathEncoding() {}

  /** The text of a path of another file system, such as a zip file, would name another file. */
  public static boolean isDefaultPath(Object value) {
    return value instanceof Path path && path.getFileSystem().equals(FileSystems.getDefault());
  }

  /**
   * Whether the bytes of {@code path} are the UTF-8 of its text, which {@link #fromText} undoes.
   */
  static boolean hasExactText(Path path) {
    String text = path.toString();
    return isAscii(text) || (HAS_UNICODE_NAMES && Path.of(text).equals(path));
  }

  /** Separates the names with "/", which every system accepts. */
  public static String toText(Path path) {
    return path.toString().replace(path.getFileSystem().getSeparator(), "/");
  }

  /** The path whose bytes are the UTF-8 of {@code text}, whatever this JVM's locale. */
  static Path fromText(String text) {
    if (HAS_UNICODE_NAMES || isAscii(text)) {
      return Path.of(text);
    }
    boolean absolute = text.startsWith("/");
    byte[] bytes = text.substring(absolute ? 1 : 0).getBytes(UTF_8);
    String escaped = HexFormat.of().withPrefix("%").formatHex(bytes).replace("%2f", "/");
    return fromUri("file:///" + escaped, absolute);
  }

  private static boolean isAscii(String text) {
    for (int index = 0; index < text.length(); index++) {
      if (text.charAt(index) >= 0x80) {
        return false;
      }
    }
    return true;
  }

  /** A relative {@code path} is resolved against the root, which {@link #fromUri} undoes. */
  static String toUri(Path path) {
    return Path.of("/").resolve(path).toUri().toString();
  }

  static Path fromUri(String uri, boolean absolute) {
    Path path = Path.of(URI.create(uri));
    return absolute ? path : path.subpath(0, path.getNameCount());
  }
}
