package dev.pumphouse.it.containers;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.command.InspectContainerResponse.ContainerState;
import com.github.dockerjava.api.model.Capability;
import com.github.dockerjava.api.model.ContainerNetwork;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.Container.ExecResult;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.images.builder.ImageFromDockerfile;

/** One host of a cluster: a container of the released image, with methods that inject faults. */
final class Node implements AutoCloseable {
  private static final ImageFromDockerfile IMAGE = createImage();

  private final DockerClient docker = DockerClientFactory.instance().client();
  private final String name;
  private final Network network;
  private final GenericContainer<?> container;

  /**
   * The container has the same restrictions as in the Compose file and the Kubernetes manifests.
   */
  Node(String name, Network network, String... arguments) {
    this.name = name;
    this.network = network;
    container = new GenericContainer<>(IMAGE);
    container
        .withNetwork(network)
        .withNetworkAliases(name)
        .withEnv("PUMPHOUSE_JAVA_OPTS", Program.C1_ONLY_OPTION)
        .withCommand(arguments)
        .withCreateContainerCmdModifier(
            create ->
                create
                    .withHostName(name)
                    .getHostConfig()
                    .withCapDrop(Capability.ALL)
                    .withSecurityOpts(List.of("no-new-privileges")));
  }

  private static ImageFromDockerfile createImage() {
    ImageFromDockerfile image =
        new ImageFromDockerfile()
            .withFileFromPath("Dockerfile", Program.ROOT.resolve("deploy/docker/Dockerfile"));
    for (String path :
        List.of("deploy/docker/init", "cli/target/dist/bin", "cli/target/dist/lib")) {
      image.withFileFromPath(path, Program.ROOT.resolve(path));
    }
    String offlineBase = System.getenv("BASE_IMAGE");
    return offlineBase == null ? image : image.withBuildArg("BASE", offlineBase);
  }

  String getName() {
    return name;
  }

  GenericContainer<?> getContainer() {
    return container;
  }

  ContainerState getState() {
    return container.getCurrentContainerInfo().getState();
  }

  /** Sends {@code signal} to the container's first process, as "docker stop" does. */
  void sendSignal(String signal) {
    docker.killContainerCmd(container.getContainerId()).withSignal(signal).exec();
  }

  void kill() {
    sendSignal("KILL");
    assertThat(awaitExitCode()).isEqualTo(137);
  }

  /** Waits for the container to exit. */
  long awaitExitCode() {
    Wait.until(name + " to exit", () -> !getState().getRunning());
    return getState().getExitCodeLong();
  }

  /** Starts the exited container, which keeps its files. */
  void restart() {
    docker.startContainerCmd(container.getContainerId()).exec();
  }

  void pause() {
    docker.pauseContainerCmd(container.getContainerId()).exec();
  }

  void resume() {
    docker.unpauseContainerCmd(container.getContainerId()).exec();
  }

  /**
   * Disconnects the container from the network. Peers are not notified: their packets are dropped.
   */
  void disconnect() {
    docker
        .disconnectFromNetworkCmd()
        .withContainerId(container.getContainerId())
        .withNetworkId(network.getId())
        .exec();
  }

  void reconnect() {
    docker
        .connectToNetworkCmd()
        .withContainerId(container.getContainerId())
        .withNetworkId(network.getId())
        .withContainerNetwork(new ContainerNetwork().withAliases(name))
        .exec();
  }

  /** Restarts, resumes and reconnects the container, as necessary. */
  void revertFaults() {
    if (!getState().getRunning()) {
      restart();
    } else if (getState().getPaused()) {
      resume();
    }
    if (container.getCurrentContainerInfo().getNetworkSettings().getNetworks().isEmpty()) {
      reconnect();
    }
  }

  ExecResult exec(String... command) throws IOException, InterruptedException {
    return container.execInContainer(command);
  }

  /** Returns true for a zombie too. */
  boolean hasProcess(long pid) throws IOException, InterruptedException {
    return exec("ls", "/proc").getStdout().lines().anyMatch(Long.toString(pid)::equals);
  }

  /** Removes the container, and keeps its log in {@code target/container-logs}. */
  @Override
  public void close() throws IOException {
    try (container) {
      String id = container.getContainerId();
      if (id != null) {
        Path logs = Files.createDirectories(Program.ROOT.resolve("it-tests/target/container-logs"));
        Files.writeString(
            logs.resolve(name + "-" + id.substring(0, 8) + ".log"), container.getLogs());
      }
    }
  }

  @Override
  public String toString() {
    return name;
  }
}
