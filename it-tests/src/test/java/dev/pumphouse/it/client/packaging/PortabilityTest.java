package dev.pumphouse.it.client.packaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import dev.pumphouse.common.transport.AddressResolver;
import dev.pumphouse.common.transport.NativeLibraries;
import dev.pumphouse.common.util.ByteText;
import dev.pumphouse.common.util.ClassPathEntries;
import dev.pumphouse.worker.PathEncoding;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PortabilityTest {
  @Test
  void windowsPathsTravelWithSlashes() throws IOException {
    try (FileSystem windows = Jimfs.newFileSystem(Configuration.windows())) {
      // Jimfs rejects a path that has a root and no drive.
      Path relative = windows.getPath("srv/shop");

      assertThat(relative).hasToString("srv\\shop");
      assertThat(ByteText.toWire(relative)).isEqualTo("srv/shop");
      assertThat(PathEncoding.toText(relative)).isEqualTo("srv/shop");
      assertThat(PathEncoding.toText(windows.getPath("C:\\srv\\shop"))).isEqualTo("C:/srv/shop");
    }
  }

  @Test
  void backslashInAUnixFileNameIsKept() {
    assertThat(ByteText.toWire(Path.of("/a\\b"))).isEqualTo("/a\\b");
    assertThat(PathEncoding.toText(Path.of("/a\\b"))).isEqualTo("/a\\b");
  }

  @Test
  void unmatchedWildcardOnAWindowsClassPathIsSkipped() throws IOException {
    try (FileSystem windows = Jimfs.newFileSystem(Configuration.windows())) {
      assertThatThrownBy(() -> windows.getPath("lib\\*")).isInstanceOf(InvalidPathException.class);

      assertThat(ClassPathEntries.splitPaths(windows, "C:\\app.jar;lib\\*;classes"))
          .map(Path::toString)
          .containsExactly("C:\\app.jar", "classes");
    }
  }

  @Test
  void muslIsRecognisedInTheMemoryMaps(@TempDir Path directory) throws IOException {
    Path maps = directory.resolve("maps");
    assertThat(NativeLibraries.usesMusl(maps)).isFalse();
    assertThat(
            NativeLibraries.usesMusl(
                Files.writeString(maps, "7f00-7f14 r--p 00000000 00:2f 17 /usr/lib/libc.so.6\n")))
        .isFalse();
    assertThat(
            NativeLibraries.usesMusl(
                Files.writeString(
                    maps, "7f00-7f14 r--p 00000000 00:2f 17 /lib/ld-musl-x86_64.so.1\n")))
        .isTrue();
  }

  @Test
  void changedAddressIsSeenDespiteTheJvmsCacheAndKeptWhileLookupsFail() throws IOException {
    InetAddress first = InetAddress.getLoopbackAddress();
    InetAddress second = InetAddress.getByName("127.0.0.2");
    Map<String, InetAddress> dns = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    Map<String, InetAddress> cache = new HashMap<>();
    AtomicLong clock = new AtomicLong();
    AddressResolver resolver =
        new AddressResolver(
            host ->
                new InetAddress[] {
                  Optional.ofNullable(cache.computeIfAbsent(host, dns::get))
                      .orElseThrow(UnknownHostException::new)
                },
            () -> clock.addAndGet(1000));

    assertThat(resolver.resolveHost("coordinator")).isEmpty();
    dns.put("coordinator", first);
    assertThat(resolver.resolveHost("coordinator")).containsExactly(first);
    dns.put("coordinator", second);
    assertThat(resolver.resolveHost("coordinator")).containsExactly(second);
    dns.clear();
    assertThat(resolver.resolveHost("coordinator")).containsExactly(second);
  }
}
