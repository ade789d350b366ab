package dev.pumphouse.common.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AddressTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "localhost:7400",
        "10.0.0.1:0",
        "[::1]:7400",
        "pumphouse-0.pumphouse.svc:65535",
        "shop_coordinator_1:7400",
        "münchen.test:7400",
        "db.1st:7400",
        "[fe80::1%eth0]:7400"
      })
  void validAddressRoundTrips(String text) {
    assertThat(Address.parse(" " + text + " ")).hasToString(text);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "host",
        "host:",
        ":7400",
        "::1:7400",
        "host:70000",
        "http://host:1",
        "a b:1",
        "me@host:1",
        "a?b:1",
        "a#b:1",
        "a%b:1",
        "a,b:1",
        "a\\b:1"
      })
  void invalidAddressIsRejectedWithTheExpectedFormat(String text) {
    assertThatThrownBy(() -> Address.parse(text))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessage("\"" + text + "\" is not an address of the form HOST:PORT");
  }
}
