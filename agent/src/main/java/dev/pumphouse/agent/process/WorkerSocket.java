package dev.pumphouse.agent.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.worker.pipe.SocketPipe;
import java.io.IOException;
import java.io.OutputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The agent's end of a worker's pipe on a system where the JDK cannot give a process more than its
 * three standard streams. The socket's file is in a private directory, which exists only until the
 * worker has connected.
 */
final class WorkerSocket extends SocketPipe {
  /**
   * A socket's path has at most 103 bytes on macOS, of which the names below the parent take 35.
   */
  private static final int MAX_PARENT_BYTES = 64;

  private static final long EXIT_POLL_MILLIS = 20;

  private final Path directory;
  private final ServerSocketChannel server;
  private final Process worker;

  private WorkerSocket(Path directory, ServerSocketChannel server, Process worker) {
    this.directory = directory;
    this.server = server;
    this.worker = worker;
  }

  /** Starts {@code worker}, whose standard input is the path of the socket, and then ends. */
  static SpawnedWorker startWorker(ProcessBuilder worker) throws IOException {
    Path directory = Files.createTempDirectory(chooseParentDirectory(), "pumphouse");
    Path path = directory.resolve("pipe");
    ServerSocketChannel server = null;
    WorkerSocket socket = null;
    try {
      server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
      server.bind(UnixDomainSocketAddress.of(path));
      socket = new WorkerSocket(directory, server, worker.start());
    } finally {
      if (socket == null) {
        stopListening(server, directory);
      }
    }
    try (OutputStream stdin = socket.worker.getOutputStream()) {
      stdin.write(path.toString().getBytes(UTF_8));
    } catch (IOException e) {
      // The JVM has exited, and its output says why.
    }
    return new SpawnedWorker(socket.worker, socket.input, socket.output);
  }

  private static Path chooseParentDirectory() {
    Path configured = Path.of(System.getProperty("java.io.tmpdir")).toAbsolutePath();
    boolean usable =
        configured.toString().getBytes(UTF_8).length <= MAX_PARENT_BYTES
            && Files.isWritable(configured);
    return usable
        ? configured
        : Path.of(System.getenv().getOrDefault("TEMP", "/tmp")).toAbsolutePath();
  }

  @Override
  protected SocketChannel connect() throws IOException {
    try (Selector acceptable = Selector.open()) {
      server.configureBlocking(false).register(acceptable, SelectionKey.OP_ACCEPT);
      while (worker.isAlive() && !Thread.currentThread().isInterrupted()) {
        SocketChannel channel = server.accept();
        if (channel != null) {
          return channel;
        }
        acceptable.select(EXIT_POLL_MILLIS);
      }
      throw new IOException("the worker did not connect to its socket");
    } finally {
      stopListening(server, directory);
    }
  }

  private static void stopListening(@Nullable ServerSocketChannel server, Path directory)
      throws IOException {
    if (server != null) {
      server.close();
    }
    FileOperations.deleteTree(directory);
  }

  @Override
  protected synchronized void close() throws IOException {
    super.close();
    stopListening(server, directory);
  }
}
