package dev.pumphouse.agent.process;

import com.sun.jna.LastErrorException;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import org.slf4j.LoggerFactory;

/** The calls of Linux's C library that start a process in a session of its own. */
final class Libc {
  static final int O_CLOEXEC = 0x80000;
  static final short POSIX_SPAWN_SETSIGDEF = 0x04;
  static final short POSIX_SPAWN_SETSIGMASK = 0x08;
  static final short POSIX_SPAWN_SETSID = 0x80;
  static final int EINTR = 4;
  static final int ENOEXEC = 8;
  static final int P_PID = 1;
  static final int WEXITED = 4;
  static final int WNOWAIT = 0x1000000;
  static final int CLD_EXITED = 1;

  /** Larger than each of the opaque structures. */
  static final int STRUCT_BYTES = 512;

  /** False with musl, before glibc 2.34, and where no native library can be unpacked. */
  static final boolean AVAILABLE = bindNativeMethods();

  private Libc() {}

  /** Triggers the class initialiser, which loads the library. */
  static void loadLibrary() {}

  private static boolean bindNativeMethods() {
    try {
      Native.register(Libc.class, Platform.C_LIBRARY_NAME);
      return true;
    } catch (LinkageError e) {
      LoggerFactory.getLogger(Libc.class).debug("Commands start through setsid: {}", e.toString());
      return false;
    }
  }

  static native int pipe2(int[] descriptors, int flags);

  static native int close(int descriptor);

  static native String strerror(int error);

  static native int kill(int pid, int signal);

  static native int waitid(int idType, int id, int[] info, int options) throws LastErrorException;

  static native int posix_spawn(
      int[] pid,
      byte[] program,
      Pointer actions,
      Pointer attributes,
      Pointer arguments,
      Pointer environment);

  static native int posix_spawnattr_init(Pointer attributes);

  static native int posix_spawnattr_setflags(Pointer attributes, short flags);

  static native int posix_spawnattr_setsigmask(Pointer attributes, byte[] signals);

  static native int posix_spawnattr_setsigdefault(Pointer attributes, byte[] signals);

  static native int posix_spawn_file_actions_init(Pointer actions);

  static native int posix_spawn_file_actions_destroy(Pointer actions);

  static native int posix_spawn_file_actions_adddup2(Pointer actions, int from, int to);

  static native int posix_spawn_file_actions_addchdir_np(Pointer actions, byte[] directory);

  static native int posix_spawn_file_actions_addclosefrom_np(Pointer actions, int lowest);
}
