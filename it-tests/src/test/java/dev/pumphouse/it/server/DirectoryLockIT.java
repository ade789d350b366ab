package dev.pumphouse.it.server;

import static dev.pumphouse.it.server.Servers.assertFailsInOneLine;
import static dev.pumphouse.it.server.Servers.runCliCommand;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.common.util.DirectoryLock;
import dev.pumphouse.coordinator.store.sql.Backup;
import dev.pumphouse.coordinator.store.sql.Sqlite;
import dev.pumphouse.it.support.ClassPaths;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nothing that Pumphouse does in the owner's JVM releases the POSIX locks of a data directory. */
class DirectoryLockIT {
  private static final List<String> LOCKED_FILES =
      List.of("coordinator.lock", "agent.lock", "pumphouse.db", "pumphouse.db-shm");

  @TempDir Path directory;
  private Path data;
  private Pumphouse owner;

  @BeforeEach
  void openOwner() throws IOException {
    data = directory.resolve("data");
    owner = Servers.createBuilderWithoutCode().dataFolder(data).embedded();
    assertLocksAreHeld();
  }

  @AfterEach
  void closeOwner() {
    owner.close();
  }

  private void assertLocksAreHeld() throws IOException {
    String kernelLocks = Files.readString(Path.of("/proc/locks"));
    for (String name : LOCKED_FILES) {
      Object inode = Files.getAttribute(data.resolve(name), "unix:ino");
      assertThat(kernelLocks)
          .as(name)
          .containsPattern(" " + ProcessHandle.current().pid() + " \\S+:" + inode + " ");
    }
  }

  @Test
  void secondEmbeddedClusterIsRejected() throws IOException {
    for (Path path : List.of(data, Files.createSymbolicLink(directory.resolve("link"), data))) {
      assertThatThrownBy(() -> Servers.createBuilderWithoutCode().dataFolder(path).embedded())
          .hasMessageContaining("another coordinator is using " + path);
    }
    System.gc(); // The cleaner of a leaked channel would close it.

    assertFailsInOneLine(
        runCliCommand(directory, "coordinator", "--data", data, "--listen", "127.0.0.1:0"),
        "another coordinator is using");
    assertLocksAreHeld();
  }

  @Test
  void callerInAnotherClassLoaderIsRejected() throws Exception {
    URL[] classPath = {ClassPaths.getCodeLocation(DirectoryLock.class).toUri().toURL()};
    try (URLClassLoader loader =
        new URLClassLoader(classPath, ClassLoader.getPlatformClassLoader())) {
      Method acquire =
          loader
              .loadClass(DirectoryLock.class.getName())
              .getMethod("acquire", Path.class, String.class);

      assertThatThrownBy(() -> acquire.invoke(null, data, "coordinator"))
          .cause()
          .hasMessage("another coordinator is using " + data);
    }

    assertLocksAreHeld();
  }

  @Test
  void backupKeepsTheLocks() throws IOException {
    Backup.copyToDirectory(Sqlite.in(data), directory.resolve("backup"));

    assertLocksAreHeld();
  }

  @Test
  void packingAClassDirectoryKeepsTheLocks() throws IOException {
    for (String name : LOCKED_FILES) {
      Files.createSymbolicLink(directory.resolve("link-to-" + name + ".txt"), data.resolve(name));
    }

    Pumphouse.builder().classPath(List.of(directory)).embedded().close();

    assertLocksAreHeld();
  }
}
