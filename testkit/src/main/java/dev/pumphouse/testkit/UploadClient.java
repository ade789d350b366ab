package dev.pumphouse.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/** An HTTP client of the example service that converts uploads, on loopback. */
public final class UploadClient {
  private static final Pattern STARTED_LINE = Pattern.compile("Tomcat started on port (\\d+) ");
  private static final String BOUNDARY = "upload-client-boundary";

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final URI baseUri;

  private UploadClient(String port) {
    baseUri = URI.create("http://127.0.0.1:" + port);
  }

  /** Returns a client for the port that the service has logged, once it has. */
  public static Optional<UploadClient> fromServiceLog(String log) {
    return STARTED_LINE
        .matcher(log)
        .results()
        .findFirst()
        .map(line -> new UploadClient(line.group(1)));
  }

  public CompletableFuture<HttpResponse<byte[]>> uploadFile(byte[] content) {
    String header =
        "--"
            + BOUNDARY
            + "\r\nContent-Disposition: form-data; name=\"file\"; filename=\"upload\"\r\n\r\n";
    String trailer = "\r\n--" + BOUNDARY + "--\r\n";
    return http.sendAsync(
        createRequest("/thumbnails")
            .header("Content-Type", "multipart/form-data; boundary=" + BOUNDARY)
            .POST(
                BodyPublishers.ofByteArrays(
                    List.of(header.getBytes(UTF_8), content, trailer.getBytes(UTF_8))))
            .build(),
        BodyHandlers.ofByteArray());
  }

  public String getText(String path) {
    return http.sendAsync(createRequest(path).build(), BodyHandlers.ofString()).join().body();
  }

  private HttpRequest.Builder createRequest(String path) {
    return HttpRequest.newBuilder(baseUri.resolve(path)).timeout(Duration.ofMinutes(1));
  }
}
