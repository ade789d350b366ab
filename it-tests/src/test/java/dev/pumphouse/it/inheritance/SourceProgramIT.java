package dev.pumphouse.it.inheritance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.pumphouse.common.util.FileOwnership;
import dev.pumphouse.it.support.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SourceProgramIT {
  @Test
  void workersFindTheOtherSourceFilesOfAProgramInAPackage(@TempDir Path directory)
      throws IOException {
    Path sources = directory.resolve("sources");
    Path main = Files.createDirectories(sources.resolve("shop/app")).resolve("Main.java");
    Path prices = Files.createDirectories(sources.resolve("shop/lib")).resolve("Prices.java");
    Files.writeString(
        main,
        """
        /* package other; */ package shop.app;
        public class Main {
          public static void main(String[] args) {
            try (var house = dev.pumphouse.client.Pumphouse.builder().maxWorkers(1).embedded()) {
              System.out.println(house.submit(runtime -> shop.lib.Prices.get()).await());
              System.out.println(house.submit(shop.lib.Prices.createTask()).await());
            }
          }
        }
        """);
    Files.writeString(
        prices,
        """
        package shop.lib;
        public class Prices {
          public static int get() { return 42; }
          public static dev.pumphouse.task.Task<Integer> createTask() { return runtime -> 7; }
        }
        """);
    String java = findMultiFileJava();
    assumeTrue(!java.isEmpty(), "SourceProgramIT found no JDK 22 or later");

    ProcessBuilder command =
        new ProcessBuilder(
            java,
            Program.C1_ONLY_OPTION,
            "-cp",
            Program.ROOT.resolve("cli/target/dist/lib") + "/*",
            main.toString());

    assertThat(Program.run(directory, command).awaitSuccess().readStdout().lines())
        .containsExactly("42", "7");
  }

  /** Searches the JDKs that are installed beside this one. Returns an empty string if none fits. */
  private static String findMultiFileJava() throws IOException {
    if (Runtime.version().feature() >= 22) {
      return Program.JAVA;
    }
    Path installations = Path.of(System.getProperty("java.home")).getParent();
    return FileOwnership.listMatching(installations, ".*-(2[2-9]|[3-9]\\d)\\b.*").stream()
        .map(home -> home.resolve("bin/java"))
        .filter(Files::isExecutable)
        .map(Path::toString)
        .findFirst()
        .orElse("");
  }
}
