package dev.pumphouse.agent.process;

import com.sun.jna.LastErrorException;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import dev.pumphouse.common.util.ByteText;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A process that {@code posix_spawn} has started in a session of its own, with exactly the given
 * bytes, no blocked or ignored signal, and three descriptors. The JDK can do none of that.
 *
 * <p>One thread must call {@link #waitFor}, and then {@link #reap}. Until then the process is a
 * zombie, which keeps the kernel from giving its id to another process, group or session.
 */
final class PosixSpawnProcess extends Process {
  private static final int RUNNING = -1;
  private static final int UNKNOWN = 255;

  // The layout of siginfo_t, in ints. Its union is aligned as a pointer is.
  private static final int INFO_LENGTH = 32;
  private static final int INFO_CODE = 2;
  private static final int INFO_STATUS = Native.POINTER_SIZE == 8 ? 6 : 5;

  private final int pid;
  private final Pipes pipes;
  private volatile int exitCode = RUNNING;
  private boolean reaped;

  private PosixSpawnProcess(int pid, Pipes pipes) {
    this.pid = pid;
    this.pipes = pipes;
  }

  static PosixSpawnProcess start(Invocation command) throws IOException {
    try (Pipes pipes = new Pipes()) {
      int[] pid = new int[1];
      int error = spawnProcess(command, pipes, pid);
      checkErrorNumber(
          error == Libc.ENOEXEC ? spawnProcess(command.toShellInvocation(), pipes, pid) : error);
      pipes.parentStreamsRetained = true;
      return new PosixSpawnProcess(pid[0], pipes);
    }
  }

  /** Returns the error number, or zero after setting {@code pid}. */
  private static int spawnProcess(Invocation command, Pipes pipes, int[] pid) throws IOException {
    List<String> variables = new ArrayList<>();
    command.environment().forEach((name, value) -> variables.add(name + "=" + value));
    byte[] allSignals = new byte[Libc.STRUCT_BYTES];
    Arrays.fill(allSignals, (byte) -1);
    try (Memory actions = new Memory(Libc.STRUCT_BYTES);
        Memory attributes = new Memory(Libc.STRUCT_BYTES);
        Memory arguments = toCStringArray(command.arguments());
        Memory environment = toCStringArray(variables)) {
      checkErrorNumber(Libc.posix_spawnattr_init(attributes));
      checkErrorNumber(Libc.posix_spawnattr_setsigmask(attributes, new byte[Libc.STRUCT_BYTES]));
      checkErrorNumber(Libc.posix_spawnattr_setsigdefault(attributes, allSignals));
      checkErrorNumber(
          Libc.posix_spawnattr_setflags(
              attributes,
              (short)
                  (Libc.POSIX_SPAWN_SETSID
                      | Libc.POSIX_SPAWN_SETSIGMASK
                      | Libc.POSIX_SPAWN_SETSIGDEF)));
      checkErrorNumber(Libc.posix_spawn_file_actions_init(actions));
      try {
        for (int stream = 0; stream < Pipes.COUNT; stream++) {
          checkErrorNumber(
              Libc.posix_spawn_file_actions_adddup2(
                  actions, pipes.getChildDescriptor(stream), stream));
        }
        checkErrorNumber(Libc.posix_spawn_file_actions_addclosefrom_np(actions, Pipes.COUNT));
        if (!command.directory().isEmpty()) {
          checkErrorNumber(
              Libc.posix_spawn_file_actions_addchdir_np(actions, toCString(command.directory())));
        }
        return Libc.posix_spawn(
            pid, toCString(command.executable()), actions, attributes, arguments, environment);
      } finally {
        Libc.posix_spawn_file_actions_destroy(actions);
      }
    }
  }

  private static byte[] toCString(String text) throws IOException {
    if (text.indexOf('\0') >= 0) {
      throw new IOException("an argument, a variable or the directory holds a NUL character");
    }
    byte[] bytes = ByteText.encode(text);
    return Arrays.copyOf(bytes, bytes.length + 1);
  }

  /** C strings and their table, in one block. JNA's own array takes a block for each string. */
  private static Memory toCStringArray(List<String> texts) throws IOException {
    ByteArrayOutputStream joined = new ByteArrayOutputStream();
    for (String text : texts) {
      joined.writeBytes(toCString(text));
    }
    byte[] strings = joined.toByteArray();
    long tableBytes = (texts.size() + 1L) * Native.POINTER_SIZE;
    Memory block = new Memory(tableBytes + strings.length);
    block.clear(tableBytes);
    block.write(tableBytes, strings, 0, strings.length);
    for (int entry = 0, start = 0; entry < texts.size(); entry++) {
      block.setPointer((long) entry * Native.POINTER_SIZE, block.share(tableBytes + start));
      while (strings[start] != 0) {
        start++;
      }
      start++;
    }
    return block;
  }

  private static void checkErrorNumber(int error) throws IOException {
    if (error != 0) {
      throw new IOException(Libc.strerror(error < 0 ? Native.getLastError() : error));
    }
  }

  /** Not interruptible: returns only when the process has ended. */
  @Override
  public int waitFor() {
    int[] info = new int[INFO_LENGTH];
    while (exitCode == RUNNING) {
      try {
        Libc.waitid(Libc.P_PID, pid, info, Libc.WEXITED | Libc.WNOWAIT);
        exitCode = info[INFO_STATUS] + (info[INFO_CODE] == Libc.CLD_EXITED ? 0 : 128);
      } catch (LastErrorException e) {
        if (e.getErrorCode() != Libc.EINTR) {
          // Native code of the application has reaped the process, so its exit code is lost.
          synchronized (this) {
            reaped = true;
          }
          exitCode = UNKNOWN;
        }
      }
    }
    return exitCode;
  }

  /** Does nothing once the process is reaped, since its pid may then be reused. */
  synchronized void signalGroup(int signal) {
    if (!reaped) {
      Libc.kill(-pid, signal);
    }
  }

  /** Releases the id. {@link #waitFor} must have returned. */
  synchronized void reap() {
    if (!reaped) {
      reaped = true;
      try {
        Libc.waitid(Libc.P_PID, pid, new int[INFO_LENGTH], Libc.WEXITED);
      } catch (LastErrorException alreadyReaped) {
        // By native code of the application.
      }
    }
  }

  @Override
  public int exitValue() {
    if (exitCode == RUNNING) {
      throw new IllegalThreadStateException("the process has not been waited for");
    }
    return exitCode;
  }

  @Override
  public void destroy() {
    PortableProcessTrees.listTree(this).forEach(ProcessHandle::destroyForcibly);
  }

  @Override
  public long pid() {
    return pid;
  }

  @Override
  public OutputStream getOutputStream() {
    return pipes.stdin;
  }

  @Override
  public InputStream getInputStream() {
    return pipes.stdout;
  }

  @Override
  public InputStream getErrorStream() {
    return pipes.stderr;
  }

  /**
   * A child's three streams. {@link #close} closes the child's ends, and the parent's unless they
   * are retained.
   */
  private static final class Pipes implements AutoCloseable {
    static final int COUNT = 3;

    OutputStream stdin = OutputStream.nullOutputStream();
    InputStream stdout = InputStream.nullInputStream();
    InputStream stderr = InputStream.nullInputStream();

    /** For each stream, the read descriptor and then the write descriptor. */
    private final List<int[]> descriptorPairs = new ArrayList<>();

    boolean parentStreamsRetained;

    Pipes() throws IOException {
      try {
        // The JDK makes no stream of a bare descriptor, but Linux gives each one a path.
        stdin = new FileOutputStream("/proc/self/fd/" + openPipe()[1]);
        stdout = new BufferedInputStream(new FileInputStream("/proc/self/fd/" + openPipe()[0]));
        stderr = new BufferedInputStream(new FileInputStream("/proc/self/fd/" + openPipe()[0]));
      } catch (IOException e) {
        close();
        throw e;
      }
    }

    private int[] openPipe() throws IOException {
      int[] pipe = new int[2];
      checkErrorNumber(Libc.pipe2(pipe, Libc.O_CLOEXEC));
      descriptorPairs.add(pipe);
      return pipe;
    }

    int getChildDescriptor(int stream) {
      return descriptorPairs.get(stream)[stream == 0 ? 0 : 1];
    }

    @Override
    public void close() throws IOException {
      for (int[] pipe : descriptorPairs) {
        Libc.close(pipe[0]);
        Libc.close(pipe[1]);
      }
      if (!parentStreamsRetained) {
        stdin.close();
        stdout.close();
        stderr.close();
      }
    }
  }
}
