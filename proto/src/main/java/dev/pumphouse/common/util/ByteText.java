package dev.pumphouse.common.util;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import java.util.regex.Pattern;

/**
 * Arguments, variables and file names, which are bytes, as strings. Valid UTF-8 is ordinary text.
 * Any other byte is the unpaired surrogate U+DC00 plus its value, as with Python's {@code
 * surrogateescape}, so such strings can be joined and searched like any others.
 */
public final class ByteText {
  /** The charset in which this JVM and its launcher decode arguments and file names. */
  public static final Charset NATIVE_CHARSET =
      Charset.forName(System.getProperty("sun.jnu.encoding"));

  private static final int ESCAPE_BASE = 0xDC00;
  private static final Pattern WIRE_ESCAPE = Pattern.compile("\0([89a-f][0-9a-f])");

  private ByteText() {}

  public static String decode(byte[] bytes, int offset, int length) {
    String text = new String(bytes, offset, length, UTF_8);
    if (text.indexOf('\uFFFD') < 0) {
      return text;
    }
    CharsetDecoder decoder = UTF_8.newDecoder();
    ByteBuffer input = ByteBuffer.wrap(bytes, offset, length);
    CharBuffer output = CharBuffer.allocate(length);
    while (decoder.decode(input, output, true).isError()) {
      output.put((char) (ESCAPE_BASE + Byte.toUnsignedInt(input.get())));
    }
    return output.flip().toString();
  }

  /** Decodes strings that each end with NUL, as in /proc/PID/cmdline and /proc/PID/environ. */
  public static List<String> decodeAll(byte[] bytes) {
    List<String> texts = new ArrayList<>();
    for (int start = 0, end = 0; end < bytes.length; end++) {
      if (bytes[end] == 0) {
        texts.add(decode(bytes, start, end - start));
        start = end + 1;
      }
    }
    return texts;
  }

  public static byte[] encode(String text) {
    if (isUnicode(text)) {
      return text.getBytes(UTF_8);
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (int codePoint : text.codePoints().toArray()) {
      if (isSurrogate(codePoint)) {
        bytes.write(toByte(codePoint));
      } else {
        bytes.writeBytes(Character.toString(codePoint).getBytes(UTF_8));
      }
    }
    return bytes.toByteArray();
  }

  /**
   * The form for a protobuf string, which must be UTF-8: each other byte becomes NUL and two
   * hexadecimal digits. {@code text} must hold no NUL, as no argument, variable or file name does.
   */
  public static String toWire(String text) {
    return replaceSurrogates(text, unit -> "\0" + Integer.toHexString(toByte(unit)));
  }

  public static String fromWire(String wire) {
    return wire.indexOf('\0') < 0
        ? wire
        : WIRE_ESCAPE
            .matcher(wire)
            .replaceAll(
                hex -> Character.toString(ESCAPE_BASE + Integer.parseInt(hex.group(1), 16)));
  }

  /** For messages: each byte that is not UTF-8 becomes a backslash and three octal digits. */
  public static String toPrintable(String text) {
    return replaceSurrogates(text, unit -> "\\" + Integer.toOctalString(unit & 0xff));
  }

  /** The path with exactly these bytes, in any locale. Only a URI gives the JDK raw bytes. */
  public static Path toPath(String text) {
    if (isAscii(text) || File.separatorChar != '/') {
      return Path.of(text);
    }
    Path path = Path.of(text.startsWith("/") ? "/" : "");
    for (String name : text.split("/", -1)) {
      if (!name.isEmpty()) {
        URI uri = URI.create("file:///" + HexFormat.of().withPrefix("%").formatHex(encode(name)));
        path = path.resolve(requireNonNull(Path.of(uri).getFileName()));
      }
    }
    return path;
  }

  /** Like {@link #toWire(String)}, with "/" between the names, which every system accepts. */
  public static String toWire(Path path) {
    return toWire(fromPath(path).replace(path.getFileSystem().getSeparator(), "/"));
  }

  /** The inverse of {@link #toPath}. {@link Path#toString} loses what the locale cannot decode. */
  public static String fromPath(Path path) {
    if (isAscii(path.toString())
        || File.separatorChar != '/'
        || !path.getFileSystem().equals(FileSystems.getDefault())) {
      return path.toString();
    }
    StringJoiner text = new StringJoiner("/", path.isAbsolute() ? "/" : "", "");
    for (Path name : path) {
      String escaped = Path.of("/").resolve(name).toUri().getRawPath().replace("/", "");
      byte[] bytes =
          URLDecoder.decode(escaped.replace("+", "%2B"), ISO_8859_1).getBytes(ISO_8859_1);
      text.add(decode(bytes, 0, bytes.length));
    }
    return text.toString();
  }

  public static boolean isAscii(String text) {
    for (int index = 0; index < text.length(); index++) {
      if (text.charAt(index) >= 0x80) {
        return false;
      }
    }
    return true;
  }

  /** Whether {@code text} has no unpaired surrogate, so that its bytes are valid UTF-8. */
  public static boolean isUnicode(String text) {
    return isAscii(text) || text.codePoints().noneMatch(ByteText::isSurrogate);
  }

  private static String replaceSurrogates(String text, IntFunction<String> replacement) {
    if (isUnicode(text)) {
      return text;
    }
    StringBuilder result = new StringBuilder();
    for (int codePoint : text.codePoints().toArray()) {
      result.append(
          isSurrogate(codePoint) ? replacement.apply(codePoint) : Character.toString(codePoint));
    }
    return result.toString();
  }

  private static boolean isSurrogate(int codePoint) {
    return codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE;
  }

  private static int toByte(int surrogate) {
    int value = surrogate - ESCAPE_BASE;
    if (value < 0x80 || value > 0xff) {
      throw new IllegalArgumentException(
          "the unpaired surrogate U+%04X has no encoding in an argument, variable or file name"
              .formatted(surrogate));
    }
    return value;
  }
}
