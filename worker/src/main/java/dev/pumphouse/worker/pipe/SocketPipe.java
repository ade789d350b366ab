package dev.pumphouse.worker.pipe;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * One end of a worker's pipe, as a Unix domain socket that connects on first use. One thread may
 * read while another writes.
 *
 * <p>The channel is non-blocking, since an interrupt closes a blocking channel, and tasks interrupt
 * their threads. As with a pipe, reads and writes ignore interrupts.
 */
public abstract class SocketPipe {
  /** Closing this stream closes the socket. */
  public final InputStream input = new Input();

  /** Closing this stream gives the other end an end of file. */
  public final OutputStream output = new Output();

  private @Nullable Connection connection;

  private record Connection(SocketChannel channel, Selector readable, Selector writable) {}

  /** Returns the connected channel. */
  protected abstract SocketChannel connect() throws IOException;

  private synchronized Connection getConnection() throws IOException {
    if (connection == null) {
      SocketChannel channel = connect();
      connection = new Connection(channel, Selector.open(), Selector.open());
      channel.configureBlocking(false);
      channel.register(connection.readable(), SelectionKey.OP_READ);
      channel.register(connection.writable(), SelectionKey.OP_WRITE);
    }
    return connection;
  }

  private static void awaitReadiness(Selector selector) throws IOException {
    boolean interrupted = Thread.interrupted(); // Otherwise select would return at once.
    try {
      selector.select();
      selector.selectedKeys().clear();
    } catch (ClosedSelectorException e) {
      throw new IOException("the socket is closed", e);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Closes the socket, if it is connected. */
  protected synchronized void close() throws IOException {
    if (connection != null) {
      connection.readable().close();
      connection.writable().close();
      connection.channel().close();
    }
  }

  private final class Input extends InputStream {
    @Override
    public int read() throws IOException {
      byte[] bytes = new byte[1];
      return read(bytes, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(bytes[0]);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      Connection socket = getConnection();
      ByteBuffer buffer = ByteBuffer.wrap(bytes, offset, length);
      int count;
      while ((count = socket.channel().read(buffer)) == 0 && length > 0) {
        awaitReadiness(socket.readable());
      }
      return count;
    }

    @Override
    public void close() throws IOException {
      SocketPipe.this.close();
    }
  }

  private final class Output extends OutputStream {
    @Override
    public void write(int b) throws IOException {
      write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      Connection socket = getConnection();
      ByteBuffer buffer = ByteBuffer.wrap(bytes, offset, length);
      while (buffer.hasRemaining()) {
        if (socket.channel().write(buffer) == 0) {
          awaitReadiness(socket.writable());
        }
      }
    }

    @Override
    public void close() throws IOException {
      getConnection().channel().shutdownOutput();
    }
  }
}
