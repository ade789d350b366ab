package dev.pumphouse.worker.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.worker.attempt.MemoryReserve;
import dev.pumphouse.worker.attempt.WorkerState;
import dev.pumphouse.worker.pipe.AgentPipe;
import dev.pumphouse.worker.pipe.Frame;
import dev.pumphouse.worker.pipe.FrameReceiver;
import dev.pumphouse.worker.pipe.SocketPipe;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.List;

/** A worker process. It runs until the pipe from its agent closes. */
public final class WorkerMain extends FrameReceiver {
  /** Set in every worker, so that the client library can detect that it runs in one. */
  public static final String PROPERTY = "pumphouse.worker";

  private static final long SHUTDOWN_HOOK_TIMEOUT_MILLIS = 2000;

  private final TerminationHook terminationHook = new TerminationHook();
  private final AgentPipe agent;
  private final TaskLoop loop;

  /** Replaces the standard streams. */
  private WorkerMain(InputStream fromAgent, OutputStream toAgent) {
    super(fromAgent);
    agent = new AgentPipe(this, toAgent);
    loop = new TaskLoop(this, agent, terminationHook);
  }

  /**
   * {@code args} names the pipes from and to the agent. If it is empty, standard input holds the
   * path of the agent's socket.
   */
  public static void main(String[] args) throws IOException {
    if (args.length == 2) {
      runWorker(new FileInputStream(args[0]), new FileOutputStream(args[1]));
    } else {
      AgentSocket.runWorker(new String(System.in.readAllBytes(), UTF_8));
    }
  }

  /** Returns once this worker may accept no more tasks. The JVM exits when {@code in} ends. */
  static void runWorker(InputStream in, OutputStream toAgent) throws IOException {
    System.setProperty(PROPERTY, "true");
    WorkerSettings.applySettings();
    WorkerMain worker = new WorkerMain(in, toAgent);
    Runtime.getRuntime().addShutdownHook(worker.terminationHook);
    MemoryReserve.hold();
    new Thread(worker, "pumphouse-pipe").start();
    try {
      worker.loop.run();
    } catch (Throwable failure) {
      haltWithError(failure);
    }
  }

  @Override
  public void onFrames(List<Frame> frames) {
    loop.handleFrames(frames);
  }

  @Override
  public void onReadFailure(Throwable cause) {
    if (cause instanceof IOException) {
      terminationHook.unregister();
      new ShutdownWatchdog().start();
      if (!agent.getWorkerState().isEmpty()) {
        WorkerState.closeValues(agent.getWorkerState());
      }
      System.exit(0);
    }
    haltWithError(cause);
  }

  /** The agent reports the end of the real standard error as the reason. */
  private static void haltWithError(Throwable failure) {
    try {
      MemoryReserve.release();
      new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8).println(failure);
    } finally {
      Runtime.getRuntime().halt(1);
    }
  }

  /** A class of its own, so that a worker with pipes loads no socket class. */
  private static final class AgentSocket extends SocketPipe {
    private final String path;

    private AgentSocket(String path) {
      this.path = path;
    }

    static void runWorker(String path) throws IOException {
      AgentSocket socket = new AgentSocket(path);
      WorkerMain.runWorker(socket.input, socket.output);
    }

    @Override
    protected SocketChannel connect() {
      try {
        return SocketChannel.open(UnixDomainSocketAddress.of(path));
      } catch (IOException e) {
        // An IOException would be taken for the end of the pipe, and not be reported.
        throw new UncheckedIOException(
            "cannot connect to the agent's socket " + path + ": " + e, e);
      }
    }
  }

  /** Ends a JVM whose state does not close, or whose shutdown hooks hang. */
  private static final class ShutdownWatchdog extends Thread {
    ShutdownWatchdog() {
      super("pumphouse-shutdown-watchdog");
    }

    @Override
    public void run() {
      try {
        Thread.sleep(SHUTDOWN_HOOK_TIMEOUT_MILLIS);
      } catch (InterruptedException e) {
        // An interrupt only makes the JVM halt early.
      }
      Runtime.getRuntime().halt(0);
    }
  }
}
