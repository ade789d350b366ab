package dev.pumphouse.it.probe;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.TaskFailedException;
import dev.pumphouse.task.Task;
import dev.pumphouse.task.TaskContext;
import dev.pumphouse.task.TaskFunction;
import java.io.File;
import java.io.InputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.text.DateFormat;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Date;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.SimpleTimeZone;
import java.util.TimeZone;
import java.util.function.IntSupplier;

/**
 * Runs a table of probes in this JVM and in workers, and prints a tab-separated line "LOCATION
 * PROBE RESULT" for each. This class depends on no other source file, so that every launch mode can
 * start it.
 */
@SuppressWarnings({
  "DefaultCharset",
  "JavaUtilDate",
  "JavaTimeDefaultTimeZone",
  "StringCaseLocaleUsage"
})
public final class ProbeApplication {
  private static final Instant INSTANT = Instant.parse("2027-03-01T20:00:00Z");
  private static final PrintStream OUT = new PrintStream(System.out, true, UTF_8);

  static {
    Referenced.initialised = true;
  }

  private ProbeApplication() {}

  /**
   * The target of a method reference, whose result depends on the initialiser of the referring
   * class.
   */
  static final class Referenced {
    static boolean initialised;

    private Referenced() {}

    static Object isInitialised(TaskContext runtime) {
      return initialised;
    }
  }

  /** Declared in META-INF/services or in module-info, depending on the launch. */
  public static final class Provider implements IntSupplier {
    @Override
    public int getAsInt() {
      return 7;
    }
  }

  private interface Transactional extends Task<Object> {
    Object runInTransaction(TaskContext runtime);

    @Override
    default Object run(TaskContext runtime) {
      return "BEGIN " + runInTransaction(runtime) + " COMMIT";
    }
  }

  private static Map<String, Task<Object>> createSettingProbes() {
    Map<String, Task<Object>> probes = new LinkedHashMap<>();
    probes.put("date", runtime -> INSTANT.atZone(ZoneId.systemDefault()).toLocalDate());
    probes.put("zone", runtime -> TimeZone.getDefault().getRawOffset());
    probes.put("old date", runtime -> DateFormat.getDateTimeInstance().format(Date.from(INSTANT)));
    probes.put("number", runtime -> String.format("%.2f", 1234.5));
    probes.put("upper case", runtime -> "title".toUpperCase());
    probes.put("locale", runtime -> Locale.getDefault() + " " + Locale.FRANCE.getDisplayCountry());
    probes.put("charset", runtime -> Charset.defaultCharset());
    probes.put("bytes", runtime -> HexFormat.of().formatHex("\u00e9".getBytes()));
    probes.put("line end", runtime -> HexFormat.of().formatHex(String.format("%n").getBytes()));
    probes.put("assertions", runtime -> ProbeApplication.class.desiredAssertionStatus());
    probes.put("opens", runtime -> String.class.getDeclaredField("value").trySetAccessible());
    probes.put(
        "integer cache", runtime -> isSameObject(Integer.valueOf(500), Integer.valueOf(500)));
    probes.put("stack", runtime -> countFrames(150_000));
    probes.put("property", runtime -> System.getProperty("shop.vat"));
    probes.put("odd property", runtime -> System.getProperty("shop.odd"));
    probes.put("thread", runtime -> Thread.currentThread().getName());
    probes.put("module", runtime -> ProbeApplication.class.getModule().getName());
    probes.put(
        "version", runtime -> ProbeApplication.class.getPackage().getImplementationVersion());
    probes.put(
        "services",
        runtime ->
            ServiceLoader.load(IntSupplier.class).stream().map(p -> p.get().getAsInt()).toList());
    probes.put("resource", runtime -> readResource("probe.txt"));
    probes.put("patch", runtime -> readResource("patch.txt"));
    probes.put("own manifest", runtime -> readResource("META-INF/MANIFEST.MF").hashCode());
    probes.put(
        "resource count",
        runtime -> Collections.list(getLoader().getResources("probe.txt")).size());
    probes.put(
        "resource as file",
        runtime -> {
          URL url = getLoader().getResource("probe.txt");
          return url != null && new File(url.getPath()).isFile();
        });
    return probes;
  }

  /** Each of these probes is a separate task, since it tests how the function is serialised. */
  private static Map<String, Task<Object>> createFunctionProbes() {
    int[] array = {1};
    int[] alias = array;
    byte[] bytes = {1};
    byte[] bytesAlias = bytes;
    Map<String, Task<Object>> probes = new LinkedHashMap<>();
    probes.put("wrapper", (Transactional) runtime -> "work");
    probes.put("aliases", runtime -> isSameObject(bytes, bytesAlias) && isSameObject(array, alias));
    probes.put("initialiser", Referenced::isInitialised);
    return probes;
  }

  /** Describes the settings that no worker inherits, or that only embedded workers inherit. */
  private static String listPrivateSettings() {
    List<String> arguments = ManagementFactory.getRuntimeMXBean().getInputArguments();
    return "heap="
        + arguments.contains("-Xmx300m")
        + " hidden="
        + (getLoader().getResource(".env") != null)
        + " password="
        + System.getProperty("db.password")
        + " commandLine="
        + ProcessHandle.current()
            .info()
            .commandLine()
            .orElseThrow()
            .matches("(?s).*(secret|shop).*");
  }

  private static boolean isSameObject(Object first, Object second) {
    return first == second;
  }

  private static int countFrames(int depth) {
    return depth == 0 ? 0 : 1 + countFrames(depth - 1);
  }

  private static ClassLoader getLoader() {
    return Thread.currentThread().getContextClassLoader();
  }

  private static String readResource(String name) throws Exception {
    try (InputStream in = getLoader().getResourceAsStream(name)) {
      return in == null ? "missing" : new String(in.readAllBytes(), UTF_8);
    }
  }

  private static Map<String, String> runProbes(Map<String, Task<Object>> probes) {
    Map<String, String> results = new LinkedHashMap<>();
    probes.forEach(
        (name, probe) -> {
          try {
            results.put(name, String.valueOf(probe.run(null)));
          } catch (Exception | StackOverflowError e) {
            results.put(name, e.getClass().getName());
          }
        });
    return results;
  }

  private static void printResults(String location, Map<String, String> results) {
    results.forEach(
        (name, result) -> OUT.println(location + "\t" + name + "\t" + result.replace("\n", "\\n")));
  }

  private static TaskFunction<String, String> createAppender() {
    List<String> words = new ArrayList<>(List.of("base"));
    return (runtime, word) -> {
      words.add(word);
      return String.join("+", words);
    };
  }

  private static void runInWorkers(String location, Pumphouse house) {
    Map<String, Task<Object>> settings = createSettingProbes();
    printResults(location, house.submit(runtime -> runProbes(settings)).await());
    createFunctionProbes()
        .forEach(
            (name, probe) -> {
              try {
                printResults(location, Map.of(name, String.valueOf(house.submit(probe).await())));
              } catch (TaskFailedException e) {
                printResults(location, Map.of(name, e.toString()));
              }
            });
    List<String> appended = house.map(List.of("a", "b", "c", "d"), createAppender()).results();
    printResults(location, Map.of("captured list", appended.toString()));
    printResults(
        location, Map.of("private", house.submit(runtime -> listPrivateSettings()).await()));
  }

  private static void runInApplication(String location) throws Exception {
    printResults(location, runProbes(createSettingProbes()));
    printResults(location, runProbes(createFunctionProbes()));
    List<String> appended = new ArrayList<>();
    for (String word : List.of("a", "b", "c", "d")) {
      appended.add(createAppender().apply(null, word));
    }
    printResults(
        location, Map.of("captured list", appended.toString(), "private", listPrivateSettings()));
  }

  /**
   * Arguments: a client ticket file, and then the locations to run in, such as "cluster-reused".
   */
  public static void main(String[] arguments) throws Exception {
    System.setProperty("shop.odd", "\u00e9 \"a\\b\"\n#\0");
    runInApplication("application");
    Map<String, Pumphouse> sessions = new LinkedHashMap<>();
    try {
      for (String location : Arrays.asList(arguments).subList(1, arguments.length)) {
        PumphouseBuilder builder =
            Pumphouse.builder()
                .maxWorkers(1)
                .maxTasksPerWorker(location.endsWith("fresh") ? 1 : 100);
        sessions.put(
            location,
            location.startsWith("embedded")
                ? builder.embedded()
                : builder.inheritSystemProperties("shop.*").connect(Path.of(arguments[0])));
      }
      sessions.forEach(ProbeApplication::runInWorkers);

      if (Boolean.getBoolean("probe.changeDefaults")) {
        Locale.setDefault(Locale.forLanguageTag("tr-TR"));
        Locale.setDefault(Locale.Category.FORMAT, new Locale("ar", "EG", "x"));
        TimeZone.setDefault(new SimpleTimeZone(-3_600_000, "Custom"));
        runInApplication("changed application");
        sessions.forEach((location, house) -> runInWorkers("changed " + location, house));
      }
    } finally {
      sessions.values().forEach(Pumphouse::close);
    }
  }
}
