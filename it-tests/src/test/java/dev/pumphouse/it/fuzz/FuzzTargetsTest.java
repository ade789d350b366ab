package dev.pumphouse.it.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each fuzz target on its seeds, and on every input with which it has ever failed. */
class FuzzTargetsTest {
  /** Has a subdirectory for each target that has findings. */
  private static final Path FINDINGS = Path.of("src/test/resources/dev/pumphouse/it/fuzz");

  static Stream<Named<FuzzTarget>> listTargets() {
    return FuzzTarget.listTargets().stream().map(target -> Named.of(target.getName(), target));
  }

  static List<Path> listFindings() throws IOException {
    try (Stream<Path> paths = Files.walk(FINDINGS)) {
      return paths.filter(Files::isRegularFile).map(FINDINGS::relativize).sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("listTargets")
  void seedsAreAccepted(FuzzTarget target) throws Exception {
    List<byte[]> seeds = target.createSeeds();

    assertThat(seeds).isNotEmpty();
    for (int index = 0; index < seeds.size(); index++) {
      assertThat(target.checkInput(seeds.get(index))).as("seed %d", index).isTrue();
    }
  }

  @ParameterizedTest
  @MethodSource("listFindings")
  void findingIsFixed(Path finding) throws IOException {
    FuzzTarget target = FuzzTarget.getTarget(finding.getParent().toString());
    byte[] input = Files.readAllBytes(FINDINGS.resolve(finding));

    assertThatNoException().isThrownBy(() -> target.checkInput(input));
  }
}
