package dev.pumphouse.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Tests a copy of the checkout's bin/pumphouse, with a bin/build that does nothing. */
@Timeout(180)
class CheckoutWrapperIT {
  private static final Path REPOSITORY = Path.of("..").toAbsolutePath().normalize();

  @TempDir Path checkout;

  @Test
  void commandInheritsVariablesThatAShellWouldDrop() throws Exception {
    Path bin = Files.createDirectory(checkout.resolve("bin"));
    Path wrapper = Files.copy(REPOSITORY.resolve("bin/pumphouse"), bin.resolve("pumphouse"));
    Path build = Files.writeString(bin.resolve("build"), "#!/bin/sh\n");
    Files.setPosixFilePermissions(build, PosixFilePermissions.fromString("rwx------"));
    Files.createSymbolicLink(checkout.resolve("cli"), REPOSITORY.resolve("cli"));
    String function = "BASH_FUNC_greet%%=() { echo hello; }";

    String environment =
        Shell.run(checkout, "env", "db.password=a b", function, "sh", wrapper, "exec", "--", "env");

    assertThat(environment.lines())
        .contains("db.password=a b", function)
        .noneMatch(variable -> variable.startsWith("pumphouse_launcher="));
  }
}
