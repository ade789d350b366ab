package dev.pumphouse.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests the package, unpacked in a temporary directory. The package is not installed, so no root is
 * needed.
 */
@Timeout(180)
class DebianPackageIT {
  private static final String PACKAGE = System.getProperty("pumphouse.deb");
  private static final Path DPKG = Path.of("/usr/bin/dpkg-deb");

  @TempDir Path root;
  private final List<Process> services = new ArrayList<>();

  @BeforeEach
  void assumeDpkgIsInstalled() {
    assumeTrue(Files.exists(DPKG) || System.getenv("CI") != null, "dpkg-deb is not installed");
  }

  @AfterEach
  void killServices() {
    services.forEach(service -> service.destroyForcibly().onExit().join());
  }

  @Test
  void settingsAreSecretAndSurviveAnUpgrade() throws Exception {
    assertThat(Shell.run(root, DPKG, "--info", PACKAGE, "conffiles").lines())
        .containsExactlyInAnyOrder("/etc/pumphouse/agent.env", "/etc/pumphouse/coordinator.env");
    assertThat(
            Shell.run(root, DPKG, "--contents", PACKAGE)
                .lines()
                .filter(line -> line.endsWith(".env")))
        .hasSize(2)
        .allMatch(line -> line.startsWith("-rw------- root/root"));
  }

  @Test
  void commandsOfTheUnitsRunATaskAndStopCleanly() throws Exception {
    Shell.run(root, DPKG, "--extract", PACKAGE, root);
    Path pumphouse = root.resolve("usr/bin/pumphouse");
    Path tickets = root.resolve("var/lib/pumphouse/coordinator");
    Process coordinator = startService("coordinator", Map.of("PUMPHOUSE_LISTEN", "127.0.0.1:0"));
    Process agent = startService("agent", Map.of());
    await()
        .atMost(Duration.ofSeconds(90))
        .until(() -> Files.exists(tickets.resolve("client.ticket")));
    Files.createSymbolicLink(
        root.resolve("etc/pumphouse/agent.ticket"), tickets.resolve("agent.ticket"));

    assertThat(
            Shell.run(
                root,
                pumphouse,
                "exec",
                "--ticket",
                tickets.resolve("client.ticket"),
                "--",
                "echo",
                "served"))
        .isEqualTo("served\n");

    for (Process service : List.of(agent, coordinator)) {
      service.destroy();
      assertThat(service.waitFor()).isZero();
    }
    purgePackage();
    assertThat(root.resolve("var/lib/pumphouse")).doesNotExist();
  }

  @Test
  void purgeKeepsTheFilesOfUsersAndTasks() throws Exception {
    Path data = root.resolve("var/lib/pumphouse");
    List<String> userFiles =
        List.of(
            "agent/report.csv",
            "agent/work/agent1/a.txt",
            "agent/code/b.jar",
            "coordinator.old/pumphouse.db");
    List<String> ownFiles =
        List.of(
            "coordinator/pumphouse.db",
            "coordinator/client.ticket",
            "agent/work/agent2/.pumphouse-owned",
            "agent/work/agent2/scratch/file");
    for (String name : Stream.concat(userFiles.stream(), ownFiles.stream()).toList()) {
      Files.createDirectories(data.resolve(name).getParent());
      Files.createFile(data.resolve(name));
    }

    purgePackage();

    assertThat(userFiles).allSatisfy(name -> assertThat(data.resolve(name)).exists());
    assertThat(ownFiles).allSatisfy(name -> assertThat(data.resolve(name)).doesNotExist());
  }

  private void purgePackage() throws IOException, InterruptedException {
    Shell.run(root, DPKG, "--control", PACKAGE, "control");
    Shell.run(root, "env", "DPKG_ROOT=" + root, "sh", "control/postrm", "purge");
  }

  /** Runs a unit's command with its variables, and with every path moved under the root. */
  private Process startService(String role, Map<String, String> overrides) throws IOException {
    Properties unit = readProperties("/usr/lib/systemd/system/pumphouse-" + role + ".service");
    Properties variables = readProperties(unit.getProperty("EnvironmentFile"));
    variables.load(new StringReader(unit.getProperty("Environment")));
    ProcessBuilder service =
        Shell.buildCommand(
            root,
            Arrays.stream(unit.getProperty("ExecStart").split(" "))
                .map(this::prefixWithRoot)
                .toArray());
    for (String name : variables.stringPropertyNames()) {
      service.environment().put(name, prefixWithRoot(variables.getProperty(name)));
    }
    service.environment().putAll(overrides);
    Process process = service.start();
    services.add(process);
    return process;
  }

  private Properties readProperties(String file) throws IOException {
    Properties settings = new Properties();
    settings.load(new StringReader(Files.readString(Path.of(prefixWithRoot(file)))));
    return settings;
  }

  private String prefixWithRoot(String argument) {
    return argument.startsWith("/") ? root + argument : argument;
  }
}
