package dev.pumphouse.agent.pipe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pumphouse.worker.pipe.Frame;
import dev.pumphouse.worker.pipe.FrameWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A sender writes only the frames that cannot block on the pipe. */
class WorkerFrameQueueTest {
  private final WorkerFrameQueue queue = new WorkerFrameQueue();
  private final BlockingQueue<Thread> writingThreads = new LinkedBlockingQueue<>();
  private final Thread writerThread = new Thread(this::writeUntilClosed);

  private void writeUntilClosed() {
    FrameWriter writer =
        new FrameWriter(
            new OutputStream() {
              @Override
              public void write(int ignored) {}

              @Override
              public void write(byte[] byteCount, int offset, int length) {
                writingThreads.add(Thread.currentThread());
              }
            });
    try {
      for (List<Frame> frames = queue.takeFrames(writer);
          !frames.isEmpty();
          frames = queue.takeFrames(writer)) {
        queue.writeFrames(frames, writer);
      }
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  @BeforeEach
  void startWriterThread() {
    writerThread.start();
  }

  @AfterEach
  void closeQueue() throws InterruptedException {
    queue.close();
    writerThread.join();
  }

  private void sendFrame(int byteCount) {
    await().until(() -> writerThread.getState() == Thread.State.WAITING);
    queue.sendFrames(List.of(new Frame(Frame.Type.REPLY, 1, new byte[byteCount])));
  }

  private Thread sendAndGetWritingThread(int byteCount) throws InterruptedException {
    sendFrame(byteCount);
    return writingThreads.take();
  }

  @Test
  void aSmallFrameIsWrittenByItsSenderOnlyOnceTheWorkerHasReadAllBeforeIt() throws Exception {
    assertThat(sendAndGetWritingThread(10)).isEqualTo(Thread.currentThread());
    assertThat(sendAndGetWritingThread(10)).isEqualTo(writerThread);

    queue.recordReceivedFrame(new Frame(Frame.Type.GET, new long[] {1, 0, 1}));
    assertThat(sendAndGetWritingThread(10)).isEqualTo(writerThread);

    queue.recordReceivedFrame(new Frame(Frame.Type.GET, new long[] {2, 0, 3}));
    assertThat(sendAndGetWritingThread(10)).isEqualTo(Thread.currentThread());
  }

  @Test
  void aFrameThatMayNotFitThePipeIsLeftToTheWriterThread() throws Exception {
    assertThat(sendAndGetWritingThread(4096)).isEqualTo(writerThread);
  }

  @Test
  void nothingReachesAWorkerThatIsAboutToBeKilled() throws Exception {
    queue.suspendWrites();
    sendFrame(10);

    closeQueue();

    assertThat(writingThreads).isEmpty();
  }
}
