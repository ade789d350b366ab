package dev.pumphouse.cli.output;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pumphouse.client.Batch;
import dev.pumphouse.client.BatchCounts;
import dev.pumphouse.common.util.Threads;
import java.text.DecimalFormat;
import java.util.OptionalLong;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarConsumer;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/**
 * Shows a batch's progress, rate and remaining time in the status line. A separate thread samples
 * the batch, so the bar adds no cost per task.
 */
public final class BatchProgressBar implements AutoCloseable {
  private static final int REFRESH_MILLIS = 100;
  private static final int COLUMNS = 79;

  private final Terminal terminal;

  private final ProgressBar bar;
  private final ScheduledExecutorService sampler =
      Executors.newSingleThreadScheduledExecutor(Threads.createFactory("progress"));

  /**
   * Returns null unless the terminal is interactive. {@code inputCount} may know the number of
   * inputs before the batch does.
   */
  public static @Nullable BatchProgressBar showIfInteractive(
      Terminal terminal, Batch<?, ?> batch, Supplier<OptionalLong> inputCount) {
    return terminal.isInteractive() ? new BatchProgressBar(terminal, batch, inputCount) : null;
  }

  private BatchProgressBar(
      Terminal terminal, Batch<?, ?> batch, Supplier<OptionalLong> inputCount) {
    this.terminal = terminal;

    bar =
        ProgressBar.builder()
            .setInitialMax(inputCount.get().orElse(-1))
            .setStyle(ProgressBarStyle.UNICODE_BLOCK)
            .showSpeed(new DecimalFormat("0.#"))
            .setUpdateIntervalMillis(REFRESH_MILLIS)
            .continuousUpdate()
            .setConsumer(new StatusLine(terminal))
            .build();
    var unused =
        sampler.scheduleWithFixedDelay(
            () -> sampleProgress(batch.counts(), inputCount.get()),
            0,
            REFRESH_MILLIS,
            MILLISECONDS);
  }

  /**
   * Excludes the inputs that an earlier run finished, which would distort the rate and the
   * remaining time.
   */
  private void sampleProgress(BatchCounts counts, OptionalLong inputCount) {
    inputCount.ifPresent(inputs -> bar.maxHint(inputs - counts.skipped()));
    bar.stepTo(counts.ended() - counts.skipped());
    bar.setExtraMessage(counts.failed() == 0 ? "" : counts.failed() + " failed");
  }

  @Override
  public void close() {
    sampler.shutdownNow();
    bar.close();
    terminal.clearStatus();
  }

  private record StatusLine(Terminal terminal) implements ProgressBarConsumer {
    @Override
    public int getMaxRenderedLength() {
      return COLUMNS;
    }

    @Override
    public void accept(String rendered) {
      terminal.showStatus(rendered);
    }

    @Override
    public void close() {}
  }
}
