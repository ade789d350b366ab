package dev.pumphouse.worker.logging;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.ILoggerFactory;
import org.slf4j.IMarkerFactory;
import org.slf4j.Logger;
import org.slf4j.helpers.BasicMarkerFactory;
import org.slf4j.spi.MDCAdapter;
import org.slf4j.spi.SLF4JServiceProvider;

/**
 * Takes the place of the application's provider in a worker. So events are forwarded alike whatever
 * that provider is, and no worker reads its configuration or opens its log files.
 */
public final class ForwardingProvider implements SLF4JServiceProvider, ILoggerFactory {
  private final LogEventSender sender = LogEventSender.getInstalled();
  private final IMarkerFactory markers = new BasicMarkerFactory();
  private final TaskMdcAdapter mdc = new TaskMdcAdapter();
  private final Map<String, Logger> loggers = new ConcurrentHashMap<>();

  @Override
  public Logger getLogger(String name) {
    Logger logger = loggers.get(name);
    if (logger == null) {
      Logger created = new ForwardingLogger(name, sender, mdc);
      logger = loggers.putIfAbsent(name, created);
      return logger == null ? created : logger;
    }
    return logger;
  }

  @Override
  public ILoggerFactory getLoggerFactory() {
    return this;
  }

  @Override
  public IMarkerFactory getMarkerFactory() {
    return markers;
  }

  @Override
  public MDCAdapter getMDCAdapter() {
    return mdc;
  }

  @Override
  public String getRequestedApiVersion() {
    return "2.0.99";
  }

  @Override
  public void initialize() {}
}
