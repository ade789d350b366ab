package dev.pumphouse.it.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.awt.Component;
import java.awt.Container;
import java.awt.Frame;
import java.awt.Point;
import java.awt.Robot;
import java.awt.Toolkit;
import java.awt.event.InputEvent;
import java.awt.event.WindowEvent;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import javax.swing.JButton;
import javax.swing.JLabel;
import javax.swing.JProgressBar;
import javax.swing.SwingUtilities;

/**
 * Runs an example and drives its window: prints the window's text whenever the text changes, and
 * executes the commands from stdin. Also reports blocking calls on Swing's event dispatch thread.
 */
public final class WindowDriver {
  static final String BLOCKED_PREFIX = "The event thread waits in ";

  private static final Pattern BLOCKING_METHOD =
      Pattern.compile(
          "org\\.sqlite\\..*|java\\.lang\\.Thread\\.sleep.*|.*\\.CompletableFuture\\.waitingGet|dev\\.pumphouse\\..*\\.(await\\w*|embedded|close)");

  private WindowDriver() {}

  public static void main(String[] args) throws ReflectiveOperationException {
    startDaemonThread(WindowDriver::printTextChanges);
    startDaemonThread(WindowDriver::executeCommands);
    startDaemonThread(WindowDriver::watchEventThread);
    Class.forName("dev.pumphouse.examples.Main")
        .getMethod("main", String[].class)
        .invoke(null, (Object) args);
  }

  private static void startDaemonThread(Callable<?> job) {
    Thread thread =
        new Thread(
            () -> {
              try {
                job.call();
              } catch (Exception e) {
                throw new IllegalStateException(e);
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  private static Void printTextChanges() throws InterruptedException {
    for (String previousText = ""; ; Thread.sleep(20)) {
      String text =
          callOnEventThread(
              () ->
                  streamComponents()
                      .map(WindowDriver::describeComponent)
                      .collect(Collectors.joining()));
      if (!text.equals(previousText)) {
        System.out.println(text);
      }
      previousText = text;
    }
  }

  private static String describeComponent(Component component) {
    if (component instanceof JLabel label) {
      String name = label.getAccessibleContext().getAccessibleDescription();
      return "[" + (name == null ? "" : name + ": ") + label.getText() + "]";
    }
    return component instanceof JProgressBar bar ? "[" + bar.getValue() + "%]" : "";
  }

  private static Void executeCommands() throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split(" ", 2);
      switch (words[0]) {
        case "click" -> clickButton(words[1]);
        case "screenshot" -> saveScreenshot(Path.of(words[1]));
        case "await-database" -> awaitDatabase();
        case "close" ->
            SwingUtilities.invokeLater(
                () ->
                    getWindow()
                        .dispatchEvent(new WindowEvent(getWindow(), WindowEvent.WINDOW_CLOSING)));
        default -> throw new IllegalArgumentException(line);
      }
      System.out.println("Did " + line);
    }
    return null;
  }

  /** Clicks with the display's pointer, rather than with a synthetic event. */
  private static void clickButton(String text) throws Exception {
    Point corner =
        callOnEventThread(
            () ->
                streamComponents()
                    .filter(
                        component ->
                            component instanceof JButton button && text.equals(button.getText()))
                    .findAny()
                    .orElseThrow()
                    .getLocationOnScreen());
    Robot robot = new Robot();
    robot.mouseMove(corner.x + 10, corner.y + 10);
    robot.mousePress(InputEvent.BUTTON1_DOWN_MASK);
    robot.mouseRelease(InputEvent.BUTTON1_DOWN_MASK);
  }

  private static void saveScreenshot(Path file) throws Exception {
    Robot robot = new Robot();
    SwingUtilities.invokeAndWait(() -> getWindow().paint(getWindow().getGraphics()));
    Toolkit.getDefaultToolkit().sync();
    Files.createDirectories(file.getParent());
    ImageIO.write(
        robot.createScreenCapture(callOnEventThread(() -> getWindow().getBounds())),
        "png",
        file.toFile());
  }

  private static void awaitDatabase() throws InterruptedException {
    while (Thread.getAllStackTraces().values().stream()
        .flatMap(Arrays::stream)
        .noneMatch(frame -> frame.getClassName().startsWith("org.sqlite."))) {
      Thread.sleep(10);
    }
  }

  private static Void watchEventThread() throws InterruptedException {
    for (Thread eventThread = callOnEventThread(Thread::currentThread); ; Thread.sleep(10)) {
      Arrays.stream(eventThread.getStackTrace())
          .map(frame -> frame.getClassName() + "." + frame.getMethodName())
          .filter(BLOCKING_METHOD.asMatchPredicate())
          .findFirst()
          .ifPresent(method -> System.out.println(BLOCKED_PREFIX + method));
    }
  }

  private static Frame getWindow() {
    return Frame.getFrames()[0];
  }

  private static Stream<Component> streamComponents() {
    return Arrays.stream(Frame.getFrames()).flatMap(WindowDriver::streamVisibleTree);
  }

  private static Stream<Component> streamVisibleTree(Component component) {
    return component instanceof Container container && component.isShowing()
        ? Stream.concat(
            Stream.of(component),
            Arrays.stream(container.getComponents()).flatMap(WindowDriver::streamVisibleTree))
        : Stream.empty();
  }

  private static <T> T callOnEventThread(Supplier<T> supplier) {
    return CompletableFuture.supplyAsync(supplier, SwingUtilities::invokeLater).join();
  }
}
