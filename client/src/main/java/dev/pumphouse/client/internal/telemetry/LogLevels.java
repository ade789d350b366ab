package dev.pumphouse.client.internal.telemetry;

import com.google.common.base.Suppliers;
import dev.pumphouse.worker.context.SubmitContext;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.logging.LogManager;
import org.slf4j.ILoggerFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Reads the application's log levels, so that workers send only the events that it would log. */
final class LogLevels {
  private static final Duration MAX_AGE = Duration.ofSeconds(1);
  private static final String SIMPLE_LEVEL_PREFIX = "org.slf4j.simpleLogger.log.";
  private static final List<Level> LEVELS =
      List.of(Level.TRACE, Level.DEBUG, Level.INFO, Level.WARN, Level.ERROR);

  private LogLevels() {}

  /** Supplies {@link SubmitContext#logLevels}, as they were at most a second ago. */
  static Supplier<Map<String, String>> createCache() {
    return Suppliers.memoizeWithExpiration(LogLevels::readLevels, MAX_AGE);
  }

  private static Map<String, String> readLevels() {
    ILoggerFactory factory = LoggerFactory.getILoggerFactory();
    Map<String, String> levels = new TreeMap<>();
    levels.put("", SubmitContext.formatLevel(readLevel(factory, Logger.ROOT_LOGGER_NAME)));
    for (String name : new TreeSet<>(listLoggerNames(factory))) { // Ancestors come first.
      int level = name.isEmpty() ? -1 : readLevel(factory, name);
      if (level >= 0 && level != SubmitContext.findLevel(levels, name)) {
        levels.put(name, SubmitContext.formatLevel(level));
      }
    }
    return levels;
  }

  private static int readLevel(ILoggerFactory factory, String name) {
    Logger logger = factory.getLogger(name);
    int level = 0;
    while (level < LEVELS.size() && !logger.isEnabledForLevel(LEVELS.get(level))) {
      level++;
    }
    return level;
  }

  /** SLF4J cannot list the loggers that may have a level of their own, but most providers can. */
  private static Collection<String> listLoggerNames(ILoggerFactory factory) {
    try {
      return switch (factory.getClass().getPackageName()) {
        case "ch.qos.logback.classic" ->
            ((Collection<?>) callGetter(factory, "getLoggerList"))
                .stream().map(logger -> ((Logger) logger).getName()).toList();
        case "org.apache.logging.slf4j" -> listLog4jLoggerNames(factory);
        case "org.slf4j.jul" -> Collections.list(LogManager.getLogManager().getLoggerNames());
        case "org.slf4j.simple" ->
            System.getProperties().stringPropertyNames().stream()
                .filter(property -> property.startsWith(SIMPLE_LEVEL_PREFIX))
                .map(property -> property.substring(SIMPLE_LEVEL_PREFIX.length()))
                .toList();
        default -> List.of();
      };
    } catch (ReflectiveOperationException e) {
      return List.of(); // Another version or back end: the root's level applies to all loggers.
    }
  }

  private static Collection<String> listLog4jLoggerNames(ILoggerFactory factory)
      throws ReflectiveOperationException {
    Object context =
        Class.forName(
                "org.apache.logging.log4j.LogManager", true, factory.getClass().getClassLoader())
            .getMethod("getContext", boolean.class)
            .invoke(null, false);
    return ((Map<?, ?>) callGetter(callGetter(context, "getConfiguration"), "getLoggers"))
        .keySet().stream().map(String::valueOf).toList();
  }

  private static Object callGetter(Object target, String name) throws ReflectiveOperationException {
    return target.getClass().getMethod(name).invoke(target);
  }
}
