package dev.pumphouse.agent.code;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.common.util.Sha256;
import dev.pumphouse.proto.WorkerProfile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CodeCacheTest {
  private static final byte[] JAR = "the bytes of a jar".getBytes(UTF_8);
  private static final WorkerProfile PROFILE =
      WorkerProfile.newBuilder().addCode(Sha256.computeHex(JAR)).build();

  @TempDir Path directory;
  private final AtomicInteger downloadCount = new AtomicInteger();

  private CodeCache createCacheServing(byte[] bytes) throws IOException {
    return new CodeCache(
        directory,
        (name, file) -> {
          downloadCount.incrementAndGet();
          Files.write(file, bytes);
        });
  }

  @Test
  void jarIsFetchedOnceAcrossRestarts() throws IOException {
    CodeCache cache = createCacheServing(JAR);

    Path jar = cache.resolveClassPath(PROFILE).get(0);

    assertThat(jar).hasBinaryContent(JAR);
    assertThat(cache.resolveClassPath(PROFILE)).containsExactly(jar);
    assertThat(createCacheServing(JAR).resolveClassPath(PROFILE)).containsExactly(jar);
    assertThat(downloadCount).hasValue(1);
  }

  @Test
  void truncatedOrDeletedJarIsFetchedAgain() throws IOException {
    CodeCache cache = createCacheServing(JAR);

    Files.write(cache.resolveClassPath(PROFILE).get(0), new byte[3]);
    Files.delete(cache.resolveClassPath(PROFILE).get(0));

    assertThat(cache.resolveClassPath(PROFILE).get(0)).hasBinaryContent(JAR);
    assertThat(downloadCount).hasValue(3);
  }

  @Test
  void failedDownloadsLeaveNoFile() throws IOException {
    Files.createFile(directory.resolve(".123.partial"));
    CodeCache cache = createCacheServing(Arrays.copyOf(JAR, 5));

    assertThatThrownBy(() -> cache.resolveClassPath(PROFILE))
        .hasMessageContaining("does not match its hash");
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void nameThatIsNotAHashIsRejected() throws IOException {
    CodeCache cache = createCacheServing(JAR);

    assertThatThrownBy(
            () -> cache.resolveClassPath(WorkerProfile.newBuilder().addCode("../up").build()))
        .hasMessage("\"../up\" is not the name of a jar");
  }

  @Test
  void onlyJarsThatAreUnusedForADayAreDeleted() throws IOException {
    CodeCache cache = createCacheServing(JAR);
    Path jar = cache.resolveClassPath(PROFILE).get(0);
    Instant later = Instant.now().plus(Duration.ofDays(2));

    cache.deleteUnusedJars(Set.of(), Instant.now());
    cache.deleteUnusedJars(Set.of(Sha256.computeHex(JAR)), later);
    assertThat(jar).exists();

    cache.deleteUnusedJars(Set.of(), later);
    assertThat(jar).doesNotExist();
    assertThat(cache.resolveClassPath(PROFILE).get(0)).hasBinaryContent(JAR);
  }

  @Test
  void hostJarsAreResolvedThroughTheCurrentLinkTarget(@TempDir Path host) throws IOException {
    Path release = Files.createDirectory(host.resolve("release")).toRealPath();
    for (String name : List.of("b.jar", "a.jar", "notes.txt")) {
      Files.createFile(release.resolve(name));
    }
    Files.createSymbolicLink(host.resolve("current"), release);
    WorkerProfile profile =
        WorkerProfile.newBuilder()
            .setDirectory(host.toString())
            .addAgentClassPath("current/*")
            .build();

    assertThat(createCacheServing(JAR).resolveClassPath(profile))
        .containsExactly(release.resolve("a.jar"), release.resolve("b.jar"));
  }
}
