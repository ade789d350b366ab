package dev.pumphouse.it.dashboard;

import com.sun.security.auth.module.UnixSystem;
import dev.pumphouse.it.support.Prerequisites;
import dev.pumphouse.it.support.Wait;
import java.io.File;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.logging.Level;
import org.openqa.selenium.By;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** Headless Chromium and its driver, both from the PATH. Nothing is downloaded. */
final class Browser implements AutoCloseable {
  private final ChromeDriver driver;

  /** Skips the test if Chromium is not installed, or fails it in CI. */
  static void assumeInstalled() {
    boolean installed =
        findExecutable("chromium").isPresent() && findExecutable("chromedriver").isPresent();
    Prerequisites.assumeAvailable(installed, "chromium and chromedriver are not both on the PATH");
  }

  private static Optional<File> findExecutable(String program) {
    return Arrays.stream(System.getenv("PATH").split(File.pathSeparator, -1))
        .map(directory -> new File(directory, program))
        .filter(File::canExecute)
        .findFirst();
  }

  Browser() {
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(findExecutable("chromium").orElseThrow())
            .addArguments(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--disable-dev-shm-usage",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    if (new UnixSystem().getUid() == 0) {
      options.addArguments("--no-sandbox"); // Chromium does not start as root without it.
    }
    options.setCapability("goog:loggingPrefs", Map.of(LogType.BROWSER, Level.WARNING.getName()));
    driver =
        new ChromeDriver(
            new ChromeDriverService.Builder()
                .usingDriverExecutable(findExecutable("chromedriver").orElseThrow())
                .build(),
            options);
  }

  void openUrl(URI url) {
    driver.get(url.toString());
  }

  String getCurrentUrl() {
    return driver.getCurrentUrl();
  }

  Object executeScript(String script, Object... arguments) {
    return driver.executeScript(script, arguments);
  }

  /**
   * Returns the text of every match of {@code selector}, atomically with respect to page updates.
   */
  List<String> readTexts(String selector) {
    List<?> found =
        (List<?>)
            executeScript(
                "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText ??"
                    + " e.textContent)",
                selector);
    return found.stream().map(String::valueOf).toList();
  }

  void awaitText(String selector, String text) {
    Wait.until(
        "\"" + text + "\" in " + selector,
        () -> readTexts(selector).stream().anyMatch(found -> found.contains(text)));
  }

  void awaitCount(String selector, int count) {
    Wait.until(count + " of " + selector, () -> readTexts(selector).size() == count);
  }

  /** Waits for the button or link with {@code label}, and clicks it. */
  void clickControl(String label) {
    By control = By.xpath("//*[self::button or self::a][normalize-space()='" + label + "']");
    Wait.until("a control named " + label, () -> !driver.findElements(control).isEmpty());
    driver.findElement(control).click();
  }

  void typeText(String selector, String text) {
    driver.findElement(By.cssSelector(selector)).sendKeys(text);
  }

  void acceptDialog() {
    driver.switchTo().alert().accept();
  }

  void emulateDevice(int width, String colorScheme) {
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", 800, "deviceScaleFactor", 1, "mobile", false));
    driver.executeCdpCommand(
        "Emulation.setEmulatedMedia",
        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", colorScheme))));
  }

  /**
   * Returns the script errors, failed loads and security policy violations since the previous call.
   */
  List<String> drainConsoleWarnings() {
    return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
        .map(LogEntry::getMessage)
        .toList();
  }

  @Override
  public void close() {
    driver.quit();
  }
}
