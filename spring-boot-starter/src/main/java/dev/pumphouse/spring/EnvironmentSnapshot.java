package dev.pumphouse.spring;

import static java.util.stream.Collectors.toCollection;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.convert.ConversionService;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * The application's profiles and properties, as a worker receives them. The coordinator stores them
 * with the session, so the host's unrelated environment variables are left out.
 *
 * @param sources in descending order of precedence
 */
record EnvironmentSnapshot(List<String> activeProfiles, List<Source> sources)
    implements Serializable {
  /** The prefixes of the system properties that describe a JVM. A worker has its own. */
  private static final Set<String> JVM_PREFIXES =
      Set.of(
          "file", "java", "javax", "jdk", "line", "native", "os", "path", "stderr", "stdin",
          "stdout", "sun", "user");

  /** The values have their placeholders resolved. */
  record Source(boolean isSystemEnvironment, Map<String, String> values) implements Serializable {}

  /** The type by which conditions recognise a worker's context. */
  static final class WorkerEnvironment extends StandardEnvironment {}

  static EnvironmentSnapshot of(ConfigurableEnvironment environment) {
    List<EnumerablePropertySource<?>> originals = new ArrayList<>();
    for (PropertySource<?> source : environment.getPropertySources()) {
      if (source instanceof EnumerablePropertySource<?> enumerable) {
        originals.add(enumerable);
      }
    }
    Set<String> usedPrefixes =
        originals.stream()
            .filter(source -> !(source instanceof SystemEnvironmentPropertySource))
            .flatMap(
                source ->
                    Arrays.stream(source.getPropertyNames())
                        .filter(name -> !isJvmProperty(source, name)))
            .map(EnvironmentSnapshot::getPrefix)
            .collect(toCollection(HashSet::new));
    usedPrefixes.add("spring");
    List<Source> sources = new ArrayList<>();
    for (EnumerablePropertySource<?> source : originals) {
      boolean isSystemEnvironment = source instanceof SystemEnvironmentPropertySource;
      Predicate<String> included =
          name ->
              isSystemEnvironment
                  ? usedPrefixes.contains(getPrefix(name))
                  : !isJvmProperty(source, name);
      sources.add(new Source(isSystemEnvironment, copyValues(source, included, environment)));
    }
    return new EnvironmentSnapshot(List.of(environment.getActiveProfiles()), sources);
  }

  private static boolean isJvmProperty(PropertySource<?> source, String name) {
    return source.getName().equals(StandardEnvironment.SYSTEM_PROPERTIES_PROPERTY_SOURCE_NAME)
        && JVM_PREFIXES.contains(getPrefix(name));
  }

  /** Returns "myshop" for both "my-shop.url" and "MYSHOP_URL", as relaxed binding equates them. */
  private static String getPrefix(String name) {
    return name.split("[._\\[]", 2)[0].replace("-", "").toLowerCase(Locale.ROOT);
  }

  private static Map<String, String> copyValues(
      EnumerablePropertySource<?> source,
      Predicate<String> included,
      ConfigurableEnvironment environment) {
    ConversionService conversions = ApplicationConversionService.getSharedInstance();
    Map<String, String> values = new LinkedHashMap<>();
    for (String name : source.getPropertyNames()) {
      Object value = included.test(name) ? source.getProperty(name) : null;
      if (value != null) {
        String text =
            conversions.canConvert(value.getClass(), String.class)
                ? String.valueOf(conversions.convert(value, String.class))
                : value.toString();
        try {
          values.put(name, environment.resolvePlaceholders(text));
        } catch (IllegalArgumentException circularReference) {
          values.put(name, text); // As in the application, it fails only where it is used.
        }
      }
    }
    return values;
  }

  /** The worker's own system properties and environment variables have the lowest precedence. */
  WorkerEnvironment createEnvironment() {
    WorkerEnvironment environment = new WorkerEnvironment();
    environment.setConversionService(new ApplicationConversionService());
    environment.setActiveProfiles(activeProfiles.toArray(String[]::new));
    for (int index = 0; index < sources.size(); index++) {
      Source source = sources.get(index);
      String name = "application-" + index;
      Map<String, Object> values = new LinkedHashMap<>(source.values());
      // Spring Boot applies the binding rules of environment variables by this suffix.
      environment
          .getPropertySources()
          .addBefore(
              StandardEnvironment.SYSTEM_PROPERTIES_PROPERTY_SOURCE_NAME,
              source.isSystemEnvironment()
                  ? new SystemEnvironmentPropertySource(
                      name + "-" + StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME,
                      values)
                  : new MapPropertySource(name, values));
    }
    ConfigurationPropertySources.attach(environment);
    return environment;
  }
}
