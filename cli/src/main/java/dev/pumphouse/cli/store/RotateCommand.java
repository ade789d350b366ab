package dev.pumphouse.cli.store;

import dev.pumphouse.cli.support.ExitCode;
import dev.pumphouse.common.transport.Role;
import dev.pumphouse.coordinator.auth.ClusterCredentials;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "rotate",
    description =
        "Replace one role's secret, or the certificate, whether coordinators serve or not. Peers"
            + " reconnect once their ticket files have been replaced with the new ones.")
public final class RotateCommand implements Callable<Integer> {
  private static final String CERTIFICATE = "certificate";

  @Mixin StoreOptions store = new StoreOptions();

  @Parameters(
      paramLabel = "ROLE",
      description = "client, agent or readonly; or certificate, which is in all three tickets.")
  String credential = "";

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (credential.equals(CERTIFICATE)) {
      ClusterCredentials.rotateCertificate(
          store.createDialect(),
          store.url == null
              ? store.requireDataDirectory()
              : Path.of(System.getProperty("java.io.tmpdir")));
      printResult("the certificate", "all three tickets");
    } else {
      Role role =
          Role.fromLabel(credential)
              .orElseThrow(
                  () ->
                      new IllegalArgumentException(
                          "ROLE must be client, agent, readonly or certificate"));
      ClusterCredentials.rotateSecret(store.createDialect(), role);
      printResult("the " + credential + " secret", credential + ".ticket");
    }
    return ExitCode.OK;
  }

  private static void printResult(String replaced, String tickets) {
    System.out.println(
        "Replaced "
            + replaced
            + ". Each coordinator rewrites "
            + tickets
            + " within seconds, or when it next starts.");
  }
}
