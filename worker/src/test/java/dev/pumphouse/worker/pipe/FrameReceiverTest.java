package dev.pumphouse.worker.pipe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FrameReceiverTest {
  private final BlockingQueue<Thread> readers = new LinkedBlockingQueue<>();
  private final CompletableFuture<Throwable> readFailure = new CompletableFuture<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private Socket agent;
  private Socket worker;
  private FrameWriter toWorker;
  private FrameReceiver receiver;
  private AgentPipe pipe;

  @BeforeEach
  void connect() throws IOException {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      worker = new Socket(server.getInetAddress(), server.getLocalPort());
      agent = server.accept();
    }
    agent.setTcpNoDelay(true);
    worker.setTcpNoDelay(true);
    toWorker = new FrameWriter(agent.getOutputStream());
    receiver =
        new FrameReceiver(worker.getInputStream()) {
          @Override
          public void onFrames(List<Frame> frames) {
            frames.forEach(pipe::receive);
            readers.add(Thread.currentThread());
          }

          @Override
          public void onReadFailure(Throwable cause) {
            readFailure.complete(cause);
            throw new IllegalStateException("simulated process exit");
          }
        };
    pipe = new AgentPipe(receiver, worker.getOutputStream());
  }

  @AfterEach
  void close() throws IOException {
    agent.close();
    worker.close();
    threads.shutdown();
  }

  private void sendFrame(Frame frame) throws IOException {
    toWorker.write(frame);
    toWorker.flush();
  }

  @Test
  void backgroundThreadReadsWhenNoOtherThreadIsWaiting() throws Exception {
    Frame notification = new Frame(Frame.Type.VALUE_CHANGED, 0, new byte[0]);
    sendFrame(notification);
    receiver.awaitReadAfter(0);
    assertThat(readers.take()).isEqualTo(Thread.currentThread());

    var unused = threads.submit(receiver);
    sendFrame(notification);
    assertThat(readers.take()).isNotEqualTo(Thread.currentThread());
    assertThat(receiver.getFramesRead()).isEqualTo(2);

    agent.close();
    assertThat(readFailure.get()).isInstanceOf(EOFException.class);
  }

  @Test
  void eachOfManyThreadsGetsItsOwnRepliesAndKeepsItsInterrupt() throws Exception {
    var reading = threads.submit(receiver);
    var answering = threads.submit(this::echoCalls);

    List<Callable<Boolean>> callers =
        IntStream.range(0, 8)
            .<Callable<Boolean>>mapToObj(caller -> () -> callHandlerRepeatedly(caller))
            .toList();

    for (Future<Boolean> stillInterrupted : threads.invokeAll(callers)) {
      assertThat(stillInterrupted.get()).isTrue();
    }
    assertThat(reading).isNotDone();
    assertThat(answering).isNotDone();
  }

  private boolean callHandlerRepeatedly(int caller) {
    Thread.currentThread().interrupt();
    for (int call = 0; call < 200; call++) {
      byte[] text = (caller + " " + call).getBytes(UTF_8);
      assertThat(pipe.callHandler(1, "echo", text)).isEqualTo(text);
    }
    return Thread.interrupted();
  }

  private Void echoCalls() throws IOException {
    FrameReader fromWorker = new FrameReader(agent.getInputStream());
    while (true) {
      for (Frame call : fromWorker.read()) {
        sendFrame(new Frame(Frame.Type.REPLY, call.getNumber(0), call.getPart(1)));
      }
    }
  }
}
