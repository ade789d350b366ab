package dev.pumphouse.coordinator;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.pumphouse.common.util.ErrorMessages;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.coordinator.store.StoreException;
import java.io.Closeable;
import java.io.IOException;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats an action on its own thread until closed, and retries after transient I/O failures. */
final class RetryLoop implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(RetryLoop.class);
  private static final long RETRY_DELAY_MILLIS = 1000;

  @FunctionalInterface
  interface RetriableAction {
    void run() throws InterruptedException, IOException;
  }

  private final Thread thread;

  /** {@code onFailure} receives a failure that is not transient, which ends the loop. */
  RetryLoop(String name, RetriableAction action, Consumer<Throwable> onFailure) {
    thread =
        Threads.start(
            name,
            () -> {
              try {
                runRepeatedly(action);
              } catch (InterruptedException closing) {
                // Only close() interrupts this thread.
              } catch (RuntimeException | Error e) {
                onFailure.accept(e);
              }
            });
  }

  private static void runRepeatedly(RetriableAction action) throws InterruptedException {
    for (String lastMessage = ""; ; Thread.sleep(RETRY_DELAY_MILLIS)) {
      try {
        action.run();
        lastMessage = "";
      } catch (StoreException.Unusable e) {
        throw e;
      } catch (StoreException | IOException e) {
        String message = ErrorMessages.describeError(e);
        if (!message.equals(lastMessage)) {
          LOG.warn("Retrying after a failure: {}", message);
        }
        lastMessage = message;
      }
    }
  }

  @Override
  public void close() {
    thread.interrupt();
    Uninterruptibles.joinUninterruptibly(thread);
  }
}
