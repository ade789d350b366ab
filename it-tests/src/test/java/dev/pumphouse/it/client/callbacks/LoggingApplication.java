package dev.pumphouse.it.client.callbacks;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.task.Action;
import dev.pumphouse.task.LogLevel;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;
import org.slf4j.MarkerFactory;

/** Runs two requests whose tasks log. The arguments are the workers' class path. */
final class LoggingApplication {
  private LoggingApplication() {}

  static final class LockException extends Exception {
    private static final long serialVersionUID = 1L;
    final Object lock = new Object();
  }

  static final class Converter {
    private static final Logger LOG = LoggerFactory.getLogger("shop.Converter");
    private static final ExecutorService POOL = Executors.newSingleThreadExecutor();

    static Action createTask() {
      return runtime -> {
        POOL.submit(() -> LOG.info("in a pool")).get();
        LOG.debug(MarkerFactory.getMarker("AUDIT"), "page {} of {}", 1, "{}");
        LOG.trace("hidden");
        runtime.log("debug elsewhere: " + LoggerFactory.getLogger("other").isDebugEnabled());
        runtime.log(LogLevel.ERROR, "from runtime");
        System.err.println("from stderr");
        runtime.call("store");
        MDC.put("page", "7");
        LOG.warn("cannot read", new IOException("truncated"));
        LOG.error("cannot lock", new LockException());
      };
    }
  }

  public static void main(String[] arguments) {
    Logger log = LoggerFactory.getLogger("shop.Main");
    try (Pumphouse house =
        Pumphouse.builder()
            .classPath(List.of(arguments).stream().map(Path::of).toList())
            .maxWorkers(1)
            .maxTasksPerWorker(2)
            .forwardLogs()
            .embedded()) {
      house.registerHandler(
          "store",
          () -> {
            log.info("in a handler");
            return null;
          });
      for (String request : List.of("r1", "r2")) {
        MDC.put("request", request);
        var task = house.execute(Converter.createTask());
        MDC.clear();
        task.await();
      }
      log.info("after the handlers");
    }
  }
}
