package dev.pumphouse.it.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.BatchOptions;
import dev.pumphouse.client.Command;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Retry;
import dev.pumphouse.client.Schedule;
import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.dashboard.Dashboard;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.RealCluster;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.TaskContext;
import dev.pumphouse.testkit.Proxy;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The pages in a real browser, over a real cluster. */
class DashboardBrowserIT {
  private static final String MARKUP = "<img id=\"injected\" src=x onerror=alert(1)>";

  @TempDir static Path directory;
  private static RealCluster cluster;
  private static Proxy proxy;
  private static Dashboard dashboard;
  private static Browser browser;

  private Pumphouse house;

  /** Not in a @BeforeAll, where a skip would be reported as no tests at all. */
  @BeforeEach
  void openDashboard() throws IOException {
    Browser.assumeInstalled();
    if (cluster == null) {
      cluster = new RealCluster(directory);
      cluster.startAgent("north", 2);
      proxy = new Proxy(cluster.getPort());
      dashboard =
          DashboardHttpClient.startDashboard(
              cluster.getClientTicketFile(), Address.parse(proxy.getAddress()));
      browser = new Browser();
      browser.emulateDevice(1280, "light");
    }
    house = cluster.connect(ClusterMode.builder().maxTasksPerWorker(1000));
    browser.openUrl(dashboard.url());
    var unused = browser.drainConsoleWarnings();
  }

  @AfterEach
  void closeSession() {
    if (house != null) {
      house.tasks().forEach(TaskHandle::kill);
      house.close();
    }
  }

  @AfterAll
  static void closeResources() throws Exception {
    for (AutoCloseable resource : Arrays.asList(browser, dashboard, proxy, cluster)) {
      if (resource != null) {
        resource.close();
      }
    }
  }

  private static void openPage(String path) {
    browser.openUrl(dashboard.url().resolve(path));
  }

  private static TaskOptions createNamedOptions(String name) {
    return TaskOptions.defaults().name(name);
  }

  private static TaskOptions createUnplaceableOptions(String name) {
    return createNamedOptions(name).requireLabel("gpu", "none");
  }

  private static void logForever(TaskContext runtime) throws InterruptedException {
    for (int line = 0; ; line++) {
      runtime.log("line " + line);
      Thread.sleep(line < 80 ? 0 : 100);
    }
  }

  @Test
  void overviewShowsBatchProgressWithoutAReload() {
    assertThat(browser.getCurrentUrl()).doesNotContain("secret");

    house
        .map(
            List.of(1, 0, 2, 0, 3),
            (runtime, input) -> 6 / input,
            BatchOptions.defaults().tasks(createNamedOptions("divide")))
        .forEach(outcome -> {});

    browser.awaitText("#batches", "5 of 5 ended");
    assertThat(browser.readTexts("#batches li").get(0)).contains("divide", "100%", "2 failed");
    browser.awaitText("#failures li", "ArithmeticException\n2");
    Wait.until(
        "a bar in the chart",
        () ->
            (Boolean)
                browser.executeScript(
                    "return [...document.querySelectorAll('#throughput rect.good')].some(bar =>"
                        + " bar.getBoundingClientRect().height > 1)"));
    browser.clickControl("2 failed");
    browser.awaitCount("#tasks tbody tr", 2);
    assertThat(browser.drainConsoleWarnings()).isEmpty();
  }

  @Test
  void runningTaskShowsInItsSlotAndOnTheTimelineUntilItIsKilled() {
    TaskHandle<?> task =
        house.execute(DashboardBrowserIT::logForever, createNamedOptions("endless"));

    openPage("/timeline");
    browser.awaitText(".track #bar-" + task.id() + " title", "endless: running");
    openPage("/agents");
    browser.awaitText(".slot.occupied", "endless");
    browser.clickControl("endless");
    browser.clickControl("Kill");
    browser.acceptDialog();

    browser.awaitText("#why", "killed");
    house.awaitAll(task);
    assertThat(task.state()).isEqualTo(TaskState.KILLED);
    assertThat(browser.readTexts("button")).isEmpty();
  }

  @Test
  void queuedTaskShowsItsWaitReasonAndCanBeCancelled() {
    TaskHandle<?> task =
        house.submit(runtime -> 1, createUnplaceableOptions("stuck")).awaitAccepted();
    openPage("/tasks/" + task.id());
    browser.awaitText("#why", "gpu=none");

    browser.clickControl("Cancel");

    browser.awaitText("#notice", "has ended: cancelled");
    house.awaitAll(task);
    assertThat(task.state()).isEqualTo(TaskState.CANCELLED);
  }

  @Test
  void failedTaskShowsAttemptsStackAndLogAndEveryPageEscapesThem() {
    TaskHandle<?> task =
        house.execute(
            runtime -> {
              runtime.log(MARKUP);
              throw new IllegalStateException(MARKUP + " in attempt " + runtime.attempt());
            },
            createNamedOptions(MARKUP)
                .retry(
                    Retry.attempts(2)
                        .backoff(Duration.ofMillis(1), Duration.ofMillis(1))
                        .on(TaskError.Kind.EXCEPTION)));
    house.awaitAll(task);

    openPage("/tasks/" + task.id());
    assertThat(browser.readTexts("h1")).containsExactly(MARKUP);
    assertThat(browser.readTexts("#attempt-2 pre").get(0))
        .contains(MARKUP + " in attempt 2", "at dev.pumphouse.it");
    assertThat(browser.readTexts("#attempt-1 summary").get(0)).contains(MARKUP + " in attempt 1");
    assertThat(browser.readTexts("#lines div")).contains(MARKUP);
    for (String page : List.of("/", "/tasks", "/failures", "/timeline")) {
      openPage(page);
      browser.awaitText("main, main title", MARKUP);
      assertThat(browser.readTexts("#injected")).as(page).isEmpty();
    }
    assertThat(browser.drainConsoleWarnings()).isEmpty();
  }

  @Test
  void taskListFiltersAndPages() {
    for (int i = 0; i < 60; i++) {
      var unused = house.submit(runtime -> 1, createUnplaceableOptions("a&b " + i));
    }
    var unused = house.submit(runtime -> 1, createUnplaceableOptions("another")).awaitAccepted();
    openPage("/tasks?state=queued");

    browser.typeText("[name=name]", "a&b");
    browser.clickControl("Filter");
    browser.awaitText("#tasks tr:first-child .name", "a&b 59");
    assertThat(browser.readTexts("#tasks .name")).hasSize(50).endsWith("a&b 10");

    browser.clickControl("Older");
    browser.awaitCount("#tasks .name", 10);
    assertThat(browser.readTexts("#tasks .name")).startsWith("a&b 9").endsWith("a&b 0");
    assertThat(browser.readTexts("#pager a")).containsExactly("Newest");
  }

  @Test
  void scheduleCanBeTriggeredPausedAndResumed() {
    String name = "reports/nightly";
    house
        .schedules()
        .add(
            Schedule.every(name, Duration.ofDays(1)).command(Command.of("echo", "sent 3 reports")));
    openPage("/schedules");
    browser.clickControl(name);

    browser.clickControl("Trigger");
    browser.awaitText("#history li", "triggered");
    browser.awaitText("#history summary", "sent 3 reports");

    browser.clickControl("Pause");
    browser.awaitText("#why", "paused");
    assertThat(house.schedules().status(name).paused()).isTrue();

    browser.clickControl("Resume");
    browser.awaitText("#why", "due in");
    assertThat(house.schedules().status(name).paused()).isFalse();
  }

  @Test
  void updatesKeepScrollPositionsAndSelectedText() {
    TaskHandle<?> task = house.execute(DashboardBrowserIT::logForever).awaitAccepted();
    openPage("/tasks/" + task.id());
    browser.awaitText("#lines", "line 80");
    browser.executeScript(
        "lines.scrollTop = 120; scrollTo(0, 40);"
            + " getSelection().selectAllChildren(document.querySelector('#attempts li'))");
    Object selected = browser.executeScript("return getSelection().toString()");
    int loggedLineCount = browser.readTexts("#lines div").size();

    Wait.until(
        "more log lines", () -> browser.readTexts("#lines div").size() > loggedLineCount + 10);

    assertThat(selected).asString().contains("Attempt 1");
    assertThat(
            browser.executeScript("return [lines.scrollTop, scrollY, getSelection().toString()]"))
        .isEqualTo(List.of(120L, 40L, selected));
  }

  @Test
  void updatesKeepFocusAndTypedText() {
    openPage("/tasks");
    browser.typeText("[name=name]", "half a wo");

    var unused = house.submit(runtime -> 1, createUnplaceableOptions("new task"));

    browser.awaitText("#tasks", "new task");
    assertThat(browser.executeScript("return document.activeElement.value")).isEqualTo("half a wo");
  }

  @Test
  void pageReportsADisconnectedCoordinatorAndRecovers() {
    browser.awaitText("#agents", "north");

    proxy.setMode(Proxy.Mode.DISCONNECT);
    try {
      browser.awaitText("#banner", "The coordinator is away");
      assertThat(browser.readTexts("#agents .name")).containsExactly("north");
      assertThat(new DashboardHttpClient(dashboard.url()).sendGet("/tasks").status())
          .isEqualTo(503);
    } finally {
      proxy.setMode(Proxy.Mode.FORWARD);
    }

    browser.awaitCount("#banner", 0);
    var unused = house.submit(runtime -> 1, createUnplaceableOptions("after the outage"));
    browser.awaitText("#queued", "1");
  }

  @Test
  void pageReportsAStoppedDashboard() throws IOException {
    try (Dashboard other = DashboardHttpClient.startDashboard(cluster.getClientTicketFile())) {
      browser.openUrl(other.url());
    }

    browser.awaitText("#unreachable:not([hidden])", "The dashboard is not answering");
  }

  @Test
  void pagesFitAPhoneAndFollowTheColourScheme() {
    TaskHandle<?> task =
        house.execute(DashboardBrowserIT::logForever, createNamedOptions("long".repeat(100)));
    Wait.until("the task to start", () -> house.pump() >= 0 && task.state() == TaskState.RUNNING);
    String background = "return getComputedStyle(document.body).backgroundColor";
    Object light = browser.executeScript(background);

    browser.emulateDevice(360, "dark");
    try {
      assertThat(browser.executeScript(background)).isNotEqualTo(light);
      for (String page :
          List.of(
              "/",
              "/tasks",
              "/tasks/" + task.id(),
              "/batches",
              "/failures",
              "/agents",
              "/timeline",
              "/schedules")) {
        openPage(page);
        assertThat((Long) browser.executeScript("return document.documentElement.scrollWidth"))
            .as(page)
            .isLessThanOrEqualTo(360);
      }
    } finally {
      browser.emulateDevice(1280, "light");
    }
    assertThat(browser.drainConsoleWarnings()).isEmpty();
  }
}
