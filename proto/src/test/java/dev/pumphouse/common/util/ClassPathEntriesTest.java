package dev.pumphouse.common.util;

import static dev.pumphouse.common.util.ClassPathEntries.expandEntry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClassPathEntriesTest {
  @TempDir Path directory;

  @Test
  void wildcardMatchesTheSuffixesThatTheJavaCommandMatches() throws IOException {
    Path lib = Files.createDirectory(directory.resolve("lib")).toRealPath();
    for (String name : List.of("b.JAR", "a.jar", "c.Jar", "d.txt")) {
      Files.createFile(lib.resolve(name));
    }
    List<Path> expected = List.of(lib.resolve("a.jar"), lib.resolve("b.JAR"));

    assertThat(expandEntry(directory, "lib/*")).isEqualTo(expected);
    assertThat(expandEntry(lib, "*")).isEqualTo(expected);
    assertThat(expandEntry(directory, "lib")).containsExactly(lib);
  }

  @Test
  void missingEntryIsAnError() {
    for (String entry : List.of("missing.jar", "missing/*")) {
      assertThatThrownBy(() -> expandEntry(directory, entry))
          .isInstanceOf(NoSuchFileException.class);
    }
  }
}
