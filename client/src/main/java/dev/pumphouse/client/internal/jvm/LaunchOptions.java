package dev.pumphouse.client.internal.jvm;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The options that this JVM was started with, and those of them that change what code means. */
public final class LaunchOptions {
  /** Options of memory, collector, compiler, logging, debugging and Java agents do not match. */
  private static final Pattern SEMANTIC_OPTION =
      Pattern.compile(
          "-([ed]s?a|(en|dis)able(system)?assertions)(:.*)?"
              + "|--(add-opens|add-exports|add-reads|enable-native-access|illegal-native-access"
              + "|sun-misc-unsafe-memory-access|finalization)=.*"
              + "|--enable-preview|-Xss.*|-Xverify:.*|-noverify"
              + "|-XX:(ThreadStackSize|AutoBoxCacheMax|MaxJavaStackTraceDepth)=.*"
              + "|-XX:[+-](OmitStackTraceInFastThrow|ShowCodeDetailsInExceptionMessages"
              + "|StackTraceInThrowable)"
              + "|-D(java\\.lang\\.Integer\\.IntegerCache\\.high|java\\.locale\\.\\w+"
              + "|java\\.util\\.Arrays\\.useLegacyMergeSort|jdk\\.util\\.jar\\.\\w+)=.*");

  private static final Pattern ASSERTION_OPTION =
      Pattern.compile("-([ed]a|(en|dis)ableassertions).*");

  /** Properties whose default depends on the process, so they are inherited only if given. */
  private static final Pattern PROCESS_PROPERTY =
      Pattern.compile("-D(user\\.dir|java\\.library\\.path)=.*");

  private static final String ADD_MODULES = "--add-modules=";

  private LaunchOptions() {}

  /** Whether this run-time image has the module that reports the JVM's options and start time. */
  public static boolean areAvailable() {
    return ModuleLayer.boot().findModule("java.management").isPresent();
  }

  /** From the command line, argument files and variables such as JAVA_TOOL_OPTIONS. */
  public static List<String> getArguments() throws IOException {
    if (!areAvailable()) {
      throw new IOException(
          "reading the JVM's options needs the module java.management: add it, or call"
              + " inheritJvmOptions(false)");
    }
    return ManagementFactory.getRuntimeMXBean().getInputArguments();
  }

  /**
   * The options that workers inherit.
   *
   * @param applicationClass a class of the application, which shows whether assertions are enabled
   * @param sameHost whether the workers run on this host, where this JVM's paths are valid
   */
  static List<String> selectInherited(
      List<String> arguments, Class<?> applicationClass, boolean sameHost) throws IOException {
    List<String> options = new ArrayList<>();
    // A test runner enables assertions on the class loader, with no option.
    if (arguments.stream().noneMatch(ASSERTION_OPTION.asMatchPredicate())
        && applicationClass.desiredAssertionStatus()) {
      options.add("-ea");
    }
    for (String argument : arguments) {
      if (SEMANTIC_OPTION.matcher(argument).matches()
          || (sameHost && PROCESS_PROPERTY.matcher(argument).matches())) {
        options.add(argument);
      } else if (argument.startsWith(ADD_MODULES)) {
        // The application's own modules are added with the code that is shipped.
        String systemModules =
            Arrays.stream(argument.substring(ADD_MODULES.length()).split(",", -1))
                .filter(LaunchOptions::isSystemModule)
                .collect(Collectors.joining(","));
        if (!systemModules.isEmpty()) {
          options.add(ADD_MODULES + systemModules);
        }
      }
    }
    addManifestOptions(options);
    return options;
  }

  private static boolean isSystemModule(String name) {
    return name.equals("ALL-SYSTEM") || ModuleFinder.ofSystem().find(name).isPresent();
  }

  /** With "java -jar", attributes of the jar's manifest act as options. */
  private static void addManifestOptions(List<String> options) throws IOException {
    String classPath = System.getProperty("java.class.path", "");
    if (classPath.isEmpty()
        || !(System.getProperty("sun.java.command") + " ").startsWith(classPath + " ")
        || !Files.isRegularFile(Path.of(classPath))) {
      return;
    }
    try (JarFile jar = new JarFile(classPath, /* verify= */ false)) {
      Manifest manifest = jar.getManifest();
      Attributes attributes = manifest == null ? new Attributes() : manifest.getMainAttributes();
      for (String option : List.of("add-opens", "add-exports")) {
        String packages = attributes.getValue(option);
        for (String name : packages == null ? new String[0] : packages.split(" ", -1)) {
          if (name.contains("/")) {
            options.add("--" + option + "=" + name + "=ALL-UNNAMED");
          }
        }
      }
      if (attributes.getValue("Enable-Native-Access") != null) {
        options.add("--enable-native-access=ALL-UNNAMED");
      }
    }
  }
}
