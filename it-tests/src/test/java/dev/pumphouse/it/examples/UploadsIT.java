package dev.pumphouse.it.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.it.support.Processes;
import dev.pumphouse.it.support.Program;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.testkit.UploadClient;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The example service, which is a Spring Boot 4 jar built on the published artifacts. */
class UploadsIT {
  @Test
  void faultyUploadsFailAloneAndShutdownFinishesARequest(@TempDir Path directory)
      throws IOException {
    ProcessBuilder command =
        Examples.createJavaCommand(
            List.of("-jar", Program.ROOT.resolve("example-service/target/uploads.jar")),
            "--server.port=0",
            "--pumphouse.ticket=",
            "--pumphouse.max-workers=2",
            "--pumphouse.min-warm-workers=2",
            "--pumphouse.default-timeout=4s");
    byte[] image = Files.readAllBytes(Program.ROOT.resolve("docs/dashboard.png"));
    try (Program service = Program.start(directory, command)) {
      service.awaitOutput("Started UploadService");
      UploadClient client = UploadClient.fromServiceLog(service.readStdout()).orElseThrow();

      assertThat(client.uploadFile("crash".getBytes(UTF_8)).join().statusCode()).isEqualTo(500);
      HttpResponse<byte[]> invalid = client.uploadFile("text".getBytes(UTF_8)).join();
      assertThat(invalid.statusCode()).isEqualTo(400);
      assertThat(invalid.body()).asString(UTF_8).contains("the upload is not a JPEG");
      HttpResponse<byte[]> converted = client.uploadFile(image).join();
      assertThat(converted.statusCode()).isEqualTo(200);
      BufferedImage thumbnail = ImageIO.read(new ByteArrayInputStream(converted.body()));
      assertThat(Math.max(thumbnail.getWidth(), thumbnail.getHeight())).isEqualTo(200);
      assertThat(client.getText("/actuator/metrics/pumphouse.tasks.ended"))
          .contains("\"value\":3.0");

      CompletableFuture<HttpResponse<byte[]>> hanging = client.uploadFile("hang".getBytes(UTF_8));
      Wait.until(
          "the upload to run",
          () -> client.getText("/actuator/health/pumphouse").contains("\"running\":1"));
      List<Long> descendantPids = service.listDescendantPids();
      service.sendSignal("TERM");

      assertThat(hanging.join().statusCode()).isEqualTo(504);
      assertThat(service.awaitExitCode()).isEqualTo(143);
      Processes.awaitExit(descendantPids);
    }
  }
}
