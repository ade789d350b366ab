package dev.pumphouse.it.fuzz;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Writes the seeds of the target that {@code args[0]} names into the directory {@code args[1]}. */
public final class SeedWriter {
  private SeedWriter() {}

  public static void main(String[] args) throws Exception {
    List<byte[]> seeds = FuzzTarget.getTarget(args[0]).createSeeds();
    for (int index = 0; index < seeds.size(); index++) {
      Files.write(Path.of(args[1], "seed-" + index), seeds.get(index));
    }
  }
}
