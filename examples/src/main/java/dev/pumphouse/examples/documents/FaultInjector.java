package dev.pumphouse.examples.documents;

import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Simulates the files that send a parser into an infinite loop, or make it exhaust the heap. */
record FaultInjector(Set<Path> hangingFiles, Set<Path> outOfMemoryFiles) implements Serializable {
  /** Of each hundred files, one exhausts the heap and one hangs. */
  static FaultInjector selectFiles(List<Path> files) {
    return new FaultInjector(
        selectEveryHundredth(files, files.size() / 2),
        selectEveryHundredth(files, files.size() / 3));
  }

  private static Set<Path> selectEveryHundredth(List<Path> files, int includedIndex) {
    return IntStream.iterate(
            includedIndex % 100, index -> index < files.size(), index -> index + 100)
        .mapToObj(files::get)
        .collect(Collectors.toSet());
  }

  void injectFault(Path file) {
    while (hangingFiles.contains(file)) {
      LockSupport.park(); // Ignores interrupts, so a thread pool could not stop this task.
    }
    Object retained = file;
    while (outOfMemoryFiles.contains(file)) {
      retained = List.of(retained, new byte[1 << 20]);
    }
  }
}
