package dev.pumphouse.it.fuzz;

import static com.google.common.base.Verify.verify;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.transport.Ticket;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Ticket files, which users edit and copy between systems. */
public final class TicketFuzzer implements FuzzTarget {
  /** A self-signed certificate whose private key was discarded. */
  private static final String CERTIFICATE =
      """
      MIIBdDCCARugAwIBAgIUBtRI/sBGf9JpyolmNGHCiiBqeJUwCgYIKoZIzj0EAwIwDzENMAsGA1UEAwwEZnV6ejAg\
      Fw0yNzAxMTAxMDQ0NDdaGA8yMTI2MTIxNzEwNDQ0N1owDzENMAsGA1UEAwwEZnV6ejBZMBMGByqGSM49AgEGCCqG\
      SM49AwEHA0IABBl4BRXmBse14trKePn7SblQeYotQYQqJbSq0ohyNe+CFLOphar34x9H+LPC2tC3zqUDXDk/BgVy\
      q6SPsLZGjVSjUzBRMB0GA1UdDgQWBBSGmRt5wQ2aQV0EZylUS/mAtycqyzAfBgNVHSMEGDAWgBSGmRt5wQ2aQV0E\
      ZylUS/mAtycqyzAPBgNVHRMBAf8EBTADAQH/MAoGCCqGSM49BAMCA0cAMEQCIE4xWE1TZ6MAcmb1qfPV+LHDaMHJ\
      1D9HcUIMMr7HI43KAiAirjjtO/sgPL0IXHgm7ECwhwX04A4Tp7zjKAVWcvBE0A==\
      """;

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    new TicketFuzzer().checkInput(input);
  }

  @Override
  public List<byte[]> createSeeds() {
    String text =
        "# A comment\n"
            + "role=client\n"
            + "addresses=hub.example:7400, 192.0.2.1:1,[2001:db8::1]:65535\n"
            + "secret=abc\n"
            + "certificate="
            + CERTIFICATE
            + "\n";
    return List.of(text.getBytes(UTF_8), text.replace("\n", "\r\n").getBytes(UTF_16));
  }

  @Override
  public boolean checkInput(byte[] input) throws IOException {
    Path file = Files.write(Files.createTempFile("fuzz", ".ticket"), input);
    try {
      List<Address> addresses = Ticket.read(file).addresses();
      verify(
          Address.parseAll(Address.join(addresses)).equals(addresses),
          "a round trip changes the addresses %s",
          addresses);
      return true;
    } catch (CoordinatorRpcException e) {
      verify(e.getMessage().contains(file.toString()), "the error does not name the file: %s", e);
      return false;
    } finally {
      Files.delete(file);
    }
  }
}
