package dev.pumphouse.agent.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.common.util.FileOperations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The control group is a directory of plain files, and the processes are real. */
@EnabledOnOs(OS.LINUX)
class MemoryGuardTest {
  private static final long MIB = 1 << 20;

  @TempDir Path cgroup;

  private void writeFile(String name, Object content) throws IOException {
    FileOperations.replaceAtomically(
        cgroup.resolve(name), partial -> Files.writeString(partial, content + "\n"));
  }

  private long measureHeadroomBytes() {
    return new MemoryGuard(cgroup, Set.of(), process -> {}).measureHeadroomBytes();
  }

  @Test
  void pageCacheAndFreeSwapCountAsHeadroom() throws IOException {
    writeFile("memory.max", 1024 * MIB);
    writeFile("memory.current", 1000 * MIB);
    assertThat(measureHeadroomBytes()).isEqualTo(-40 * MIB);

    writeFile(
        "memory.stat",
        "file %d\nactive_file %d\ninactive_file %d".formatted(900 * MIB, 100 * MIB, 200 * MIB));
    assertThat(measureHeadroomBytes()).isEqualTo(260 * MIB);

    writeFile("memory.swap.max", 50 * MIB);
    writeFile("memory.swap.current", 10 * MIB);
    assertThat(measureHeadroomBytes()).isEqualTo(300 * MIB);

    writeFile("memory.max", 65_536 * MIB);
    assertThat(measureHeadroomBytes()).isEqualTo((65_536 - 660 - 256) * MIB);

    writeFile("memory.max", "max");
    assertThat(measureHeadroomBytes()).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void treeWithTheMostMemoryIsKilledNearTheLimit() throws Exception {
    writeFile("memory.oom.group", 1);
    writeFile("memory.max", 1024 * MIB);
    writeFile("memory.current", 900 * MIB);
    Reaper reaper = new Reaper(cgroup.resolve("work"), UUID.randomUUID().toString(), List.of());
    try (ProcessGroups groups = new ProcessGroups(reaper, () -> false, cgroup)) {
      Process small = groups.startCommand(new ProcessBuilder("cat"));
      // The memory is a child's, and the leader is as small as the other tree.
      Process large =
          groups.startCommand(
              new ProcessBuilder(
                  "sh", "-c", "(text=$(yes | head -c 8000000); echo; read line); :"));
      assertThat(large.getInputStream().read()).isEqualTo('\n');

      writeFile("memory.current", 1000 * MIB);
      assertThat(large.waitFor()).isEqualTo(128 + 9);
      writeFile("memory.current", 900 * MIB);
      groups.sweepTree(large);

      small.getOutputStream().close();
      assertThat(small.waitFor()).isZero();
    }
  }
}
