package dev.pumphouse.client.internal.jvm;

import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.worker.function.JvmDefaults;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Derives the settings with which a session's workers compute what the application would. Whatever
 * the session sets explicitly, as an option or in the environment, takes precedence.
 */
public final class JvmInheritance {
  private static final Pattern LOCALE_PROPERTY =
      Pattern.compile(
          "user\\.(language|script|country|region|variant|extensions)(\\.display|\\.format)?");

  /** Properties that describe the application's process, open its ports, or are derived here. */
  private static final Pattern UNINHERITED_PROPERTY =
      Pattern.compile(
          "java\\.(vm|version|vendor|runtime|specification|class|home|library\\.path)\\b.*"
              + "|sun\\.(boot|java|management|jnu|stdout|stderr)\\..*"
              + "|(file|native|stdin|stdout|stderr)\\.encoding|line\\.separator"
              + "|jdk\\.(module|launcher|internal\\.javac)\\..*|user\\.(dir|timezone)"
              + "|com\\.sun\\.management\\..*|pumphouse\\.(worker|defaults|properties)|"
              + LOCALE_PROPERTY.pattern());

  private final WorkerProfile.Builder profile;
  private final List<String> explicitOptions;
  private final List<String> inheritedOptions = new ArrayList<>();

  /**
   * {@code profile} has what the session has set explicitly. {@link #applyToProfile} adds to it.
   */
  public JvmInheritance(WorkerProfile.Builder profile) {
    this.profile = profile;
    explicitOptions = List.copyOf(profile.getJvmOptionsList());
  }

  /**
   * This JVM's system properties as options, for the workers of an embedded cluster. They are no
   * part of the profile, so that they are never stored.
   */
  public List<String> listHostOptions() {
    return listPropertyOptions(name -> isInheritable(name) && !isSetByVariable(name));
  }

  private static boolean isInheritable(String name) {
    // A policy grants permissions by code location, and a worker has its code elsewhere.
    boolean installsSecurityManager =
        name.equals("java.security.manager") && !"allow".equals(System.getProperty(name));
    return !installsSecurityManager && !UNINHERITED_PROPERTY.matcher(name).matches();
  }

  /** An option cannot set a property whose name is empty or contains "=". */
  private static List<String> listPropertyOptions(Predicate<String> isSelected) {
    Properties properties = (Properties) System.getProperties().clone();
    return properties.stringPropertyNames().stream()
        .filter(name -> !name.isEmpty() && !name.contains("=") && isSelected.test(name))
        .sorted()
        .map(name -> "-D" + name + "=" + properties.getProperty(name))
        .toList();
  }

  /** See {@link LaunchOptions#selectInherited}. */
  public void inheritOptions(List<String> arguments, Class<?> applicationClass, boolean sameHost)
      throws IOException {
    inheritedOptions.addAll(LaunchOptions.selectInherited(arguments, applicationClass, sameHost));
  }

  /** Each of {@code patterns} is a property's name, or a prefix followed by "*". */
  public void inheritProperties(List<String> patterns) {
    for (String pattern : patterns) {
      String prefix = pattern.substring(0, pattern.length() - 1);
      inheritedOptions.addAll(
          listPropertyOptions(
              pattern.endsWith("*")
                  ? name -> name.startsWith(prefix) && isInheritable(name)
                  : pattern::equals));
    }
  }

  /** Adds the locales, time zone, charset and line separator, and writes all into the profile. */
  public void applyToProfile() {
    boolean localeVariable = hasVariable("LANG|LC_(ALL|CTYPE|MESSAGES)");
    boolean explicitLocale = localeVariable || hasExplicitProperty(LOCALE_PROPERTY.pattern());
    boolean explicitTimeZone = hasVariable("TZ") || hasExplicitProperty("user\\.timezone");
    JvmDefaults defaults = JvmDefaults.capture();
    inheritedOptions.add(
        "-D" + JvmDefaults.PROPERTY + "=" + defaults.toText(explicitLocale, explicitTimeZone));
    if (!explicitTimeZone) {
      profile.setTimeZone(defaults.getTimeZoneId());
    }
    if (!explicitLocale) {
      inheritedOptions.addAll(listPropertyOptions(LOCALE_PROPERTY.asMatchPredicate()));
    }
    if (!localeVariable && !hasExplicitProperty("file\\.encoding")) {
      inheritedOptions.add("-Dfile.encoding=" + Charset.defaultCharset().name());
    }
    inheritedOptions.add("-Dline.separator=" + System.lineSeparator());
    // Of two options, the later one wins.
    profile.clearJvmOptions().addAllJvmOptions(inheritedOptions).addAllJvmOptions(explicitOptions);
  }

  private boolean hasVariable(String nameRegex) {
    Pattern variable = Pattern.compile("^(" + nameRegex + ")=");
    return profile.getEnvironmentList().stream().anyMatch(variable.asPredicate());
  }

  /** A variable such as JAVA_TOOL_OPTIONS can set a property, but an option would override it. */
  private boolean isSetByVariable(String name) {
    return profile.getEnvironmentList().stream()
        .anyMatch(variable -> variable.contains("-D" + name + "="));
  }

  private boolean hasExplicitProperty(String nameRegex) {
    Predicate<String> setsProperty = Pattern.compile("-D(" + nameRegex + ")=").asPredicate();
    return explicitOptions.stream().anyMatch(setsProperty)
        || profile.getEnvironmentList().stream().anyMatch(setsProperty);
  }
}
