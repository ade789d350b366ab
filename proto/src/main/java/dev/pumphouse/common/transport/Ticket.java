package dev.pumphouse.common.transport;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.common.util.FileOperations;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.List;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/**
 * A credentials file: the coordinator's addresses and certificate, and the secret of one role.
 *
 * @param source the file that the ticket was read from, if any
 */
public record Ticket(
    Role role,
    List<Address> addresses,
    X509Certificate certificate,
    String secret,
    @Nullable Path source) {
  private static final int MAX_FILE_BYTES = 64 << 10;
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  public Ticket(Role role, List<Address> addresses, X509Certificate certificate, String secret) {
    this(role, addresses, certificate, secret, null);
  }

  /** Throws {@link CoordinatorRpcException} with a message that names the file and the error. */
  public static Ticket read(Path file) {
    if (file.toString().contains("secret=")) {
      throw new CoordinatorRpcException(
          "expected the path of a ticket file, not the text of a ticket", null);
    }
    try (InputStream in = Files.newInputStream(file)) {
      Properties fields = new Properties();
      fields.load(new StringReader(decodeText(in.readNBytes(MAX_FILE_BYTES))));
      byte[] certificate = Base64.getDecoder().decode(requireField(fields, "certificate"));
      return new Ticket(
          Role.fromLabel(requireField(fields, "role"))
              .orElseThrow(() -> new IllegalArgumentException("its role is unknown")),
          parseAddresses(requireField(fields, "addresses")),
          (X509Certificate)
              CertificateFactory.getInstance("X.509")
                  .generateCertificate(new ByteArrayInputStream(certificate)),
          requireField(fields, "secret"),
          file);
    } catch (IOException e) {
      throw new CoordinatorRpcException(
          "cannot read the ticket " + file + ": " + FileOperations.describeError(e), e);
    } catch (IllegalArgumentException | CertificateException e) {
      throw new CoordinatorRpcException(file + " is not a valid ticket: " + e.getMessage(), e);
    }
  }

  /** Windows editors add a byte-order mark, and its shell redirects output as UTF-16. */
  private static String decodeText(byte[] bytes) {
    boolean isUtf16 = bytes.length > 0 && (bytes[0] == (byte) 0xff || bytes[0] == (byte) 0xfe);
    return new String(bytes, isUtf16 ? UTF_16 : UTF_8).replace(BYTE_ORDER_MARK, "");
  }

  private static List<Address> parseAddresses(String line) {
    try {
      return Address.parseAll(line);
    } catch (IllegalArgumentException failureQuotingLine) {
      // If the line terminator is missing, the original message would quote the secret.
      throw new IllegalArgumentException("its addresses are not of the form HOST:PORT");
    }
  }

  /** Reads the source file again. Returns this ticket if the file is missing or incomplete. */
  public Ticket reload() {
    try {
      return source == null ? this : read(source);
    } catch (CoordinatorRpcException e) {
      return this;
    }
  }

  private static String requireField(Properties fields, String name) {
    String value = fields.getProperty(name, "").strip();
    if (value.isEmpty()) {
      throw new IllegalArgumentException("it has no \"" + name + "\" line");
    }
    return value;
  }

  /** Replaces {@code file} atomically. At no time can anyone but its owner read it. */
  public void write(Path file) throws IOException {
    String encoded;
    try {
      encoded = Base64.getEncoder().encodeToString(certificate.getEncoded());
    } catch (CertificateException e) {
      throw new IOException(e);
    }
    String text =
        """
        # A Pumphouse ticket. Keep it secret: it is all that its holder needs.
        role=%s
        addresses=%s
        secret=%s
        certificate=%s
        """
            .formatted(role.getLabel(), Address.join(addresses), secret, encoded);
    FileOperations.replaceAtomically(file, partial -> Files.writeString(partial, text));
  }

  @Override
  public String toString() {
    return role.getLabel() + " ticket for " + Address.join(addresses);
  }
}
