package dev.pumphouse.it.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.spi.EmbeddedCluster;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.transport.ChannelFactory;
import dev.pumphouse.dashboard.Dashboard;
import dev.pumphouse.dashboard.DashboardOptions;
import dev.pumphouse.it.dashboard.DashboardHttpClient.Response;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Authentication, origin checks, and the responses to invalid requests. */
class DashboardAccessIT {
  private static Pumphouse house;
  private static Dashboard dashboard;
  private static DashboardHttpClient httpClient;

  @BeforeAll
  static void startDashboard() throws IOException {
    house = ClusterMode.builder().buildLabel("1.4<7>").manual();
    dashboard = DashboardHttpClient.startDashboard(getChannelFactory());
    httpClient = new DashboardHttpClient(dashboard.url());
  }

  private static ChannelFactory getChannelFactory() {
    return house.unwrap(EmbeddedCluster.class).getChannelFactory();
  }

  @AfterAll
  static void stopDashboard() {
    dashboard.close();
    house.close();
  }

  @Test
  void printedUrlSetsACookieThatScriptsAndOtherSitesCannotUse() {
    Response response =
        httpClient.sendRequest("GET /?" + dashboard.url().getQuery(), httpClient.getHostHeader());

    assertThat(response.status()).isEqualTo(200);
    assertThat(response.headers())
        .contains("Set-" + httpClient.getCookieHeader(), "HttpOnly", "SameSite=Strict")
        .contains("Content-Security-Policy: default-src 'none'", "frame-ancestors 'none'")
        .doesNotContain("unsafe");
    assertThat(response.body())
        .doesNotContain(dashboard.url().getQuery().substring("secret=".length()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "GET /",
        "GET /tasks",
        "GET /assets/live.js",
        "GET /nowhere",
        "GET /?secret=",
        "GET /?secret=guess",
        "POST /tasks/1-1/kill"
      })
  void requestWithoutTheSecretIsRejected(String request) {
    assertThat(httpClient.sendRequest(request, httpClient.getHostHeader()).status()).isEqualTo(401);
    assertThat(
            httpClient
                .sendRequest(
                    request, httpClient.getHostHeader(), httpClient.getCookieHeader() + "0")
                .status())
        .isEqualTo(401);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Origin: http://elsewhere.test",
        "Origin: http://127.0.0.1:1",
        "Origin: null",
        "Sec-Fetch-Site: cross-site",
        "Sec-Fetch-Site: same-site"
      })
  void requestFromAnotherOriginIsRejectedEvenWithTheSecret(String header) {
    TaskHandle<Integer> task =
        house
            .submit(runtime -> 1, TaskOptions.defaults().requireLabel("gpu", "none"))
            .awaitAccepted();
    String cancelPath = "/tasks/" + task.id() + "/cancel";

    assertThat(
            httpClient
                .sendRequest(
                    "GET /", httpClient.getHostHeader(), httpClient.getCookieHeader(), header)
                .status())
        .isEqualTo(403);
    assertThat(
            httpClient
                .sendRequest(
                    "POST " + cancelPath,
                    httpClient.getHostHeader(),
                    httpClient.getCookieHeader(),
                    header)
                .status())
        .isEqualTo(403);
    assertThat(httpClient.sendGet(cancelPath).status()).isEqualTo(404);
    assertThat(httpClient.sendGet("/tasks/" + task.id()).body()).contains(">queued<");

    assertThat(httpClient.sendPost(cancelPath).body()).contains("has ended: cancelled");
  }

  @ParameterizedTest
  @CsvSource({
    "elsewhere.test, 403",
    "localhost.elsewhere.test, 403",
    "localhost:9000, 200",
    "[::1]:9000, 200",
    "Pump.Test, 200"
  })
  void onlyLocalAndAllowedHostNamesAreAccepted(String host, int status) {
    assertThat(
            httpClient.sendRequest("GET /", "Host: " + host, httpClient.getCookieHeader()).status())
        .isEqualTo(status);
  }

  @ParameterizedTest
  @CsvSource({
    "/tasks?state=tired, 400, The state must be one of queued",
    "/tasks?before=x, 400, must be a whole number",
    "/?span=1y, 400, The span must be",
    "/tasks/9-9, 404, has left the history",
    "/schedule?name=%3Cb%3E, 404, &lt;b&gt;"
  })
  void invalidUrlIsRejectedWithTheReason(String path, int status, String reason) {
    Response response = httpClient.sendGet(path);

    assertThat(response.status()).isEqualTo(status);
    assertThat(response.body()).contains(reason);
  }

  @Test
  void pagesShowATasksBuildAsText() {
    TaskHandle<Integer> task =
        house.submit(runtime -> 1, TaskOptions.defaults().name("labelled")).awaitAccepted();

    assertThat(httpClient.sendGet("/tasks?name=labelled").body())
        .contains(">Build</th>", ">1.4&lt;7&gt;</td>");
    assertThat(httpClient.sendGet("/tasks/" + task.id()).body())
        .contains("<dt>Build</dt><dd>1.4&lt;7&gt;</dd>");
  }

  @Test
  void rejectedActionReturnsTheCoordinatorsReason() {
    Response response = httpClient.sendPost("/schedule/trigger?name=absent");

    assertThat(response.status()).isEqualTo(409);
    assertThat(response.body()).contains("There is no schedule");
  }

  @Test
  void portInUseIsReportedWithItsAddress() {
    Address usedAddress = new Address("127.0.0.1", dashboard.url().getPort());

    assertThatThrownBy(
            () ->
                Dashboard.start(
                    getChannelFactory(),
                    Wait.TIMEOUT,
                    new DashboardOptions(usedAddress, List.of(), /* readOnly= */ false)))
        .isInstanceOf(IOException.class)
        .hasMessageStartingWith("cannot listen on " + usedAddress);
  }
}
