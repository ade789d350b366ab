package dev.pumphouse.common.util;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.regex.Pattern;

/**
 * SHA-256 digests in lower-case hex, which are the names of content-addressed files. Guava's {@code
 * Hashing} would add about 15 ms of class loading to the start of a client or an agent.
 */
public final class Sha256 {
  private static final Pattern NAME = Pattern.compile("[0-9a-f]{64}");

  private Sha256() {}

  public static MessageDigest createDigest() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JDK has SHA-256", e);
    }
  }

  public static String computeHex(MessageDigest digest) {
    return HexFormat.of().formatHex(digest.digest());
  }

  public static String computeHex(byte[] content) {
    return HexFormat.of().formatHex(createDigest().digest(content));
  }

  public static String computeHex(Path file) throws IOException {
    MessageDigest digest = createDigest();
    Files.copy(file, new DigestOutputStream(OutputStream.nullOutputStream(), digest));
    return computeHex(digest);
  }

  /** Whether {@code text} is a digest, and therefore also safe as a file name. */
  public static boolean isHexDigest(String text) {
    return NAME.matcher(text).matches();
  }
}
