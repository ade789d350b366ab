package dev.pumphouse.it.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.CommandResult;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A command that blocks until the test releases it, and records each start. */
public final class BlockedTask {
  private final Path startLog;
  private final Path releaseFile;
  public final TaskHandle<CommandResult> handle;

  public BlockedTask(Pumphouse house, Path directory) throws IOException {
    startLog = Files.createTempFile(directory, "starts", "");
    releaseFile = Path.of(startLog + ".release");
    handle =
        house.runCommand(
            Command.shell(
                    "echo >> \"$STARTS\"; until [ -e \"$RELEASE\" ]; do sleep 0.1; done; printf"
                        + " done")
                .environment("STARTS", startLog.toString())
                .environment("RELEASE", releaseFile.toString()));
  }

  public static BlockedTask submitAndAwaitStart(Pumphouse house, Path directory)
      throws IOException {
    BlockedTask task = new BlockedTask(house, directory);
    Wait.until("the task to start", () -> Files.size(task.startLog) > 0);
    return task;
  }

  public void release() throws IOException {
    Files.writeString(releaseFile, "");
  }

  public void assertCompletesInOneAttempt() throws IOException {
    release();
    assertThat(handle.await().stdout()).isEqualTo("done");
    assertThat(startLog).hasSize(1);
  }
}
