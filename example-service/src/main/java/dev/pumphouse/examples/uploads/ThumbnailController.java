package dev.pumphouse.examples.uploads;

import dev.pumphouse.client.TaskError;
import dev.pumphouse.client.TaskFailedException;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.multipart.MultipartFile;

@RestController
final class ThumbnailController {
  private static final Logger LOG = LoggerFactory.getLogger(ThumbnailController.class);

  private final ImageConverter converter;

  ThumbnailController(ImageConverter converter) {
    this.converter = converter;
  }

  @PostMapping("/thumbnails")
  ResponseEntity<byte[]> createThumbnail(@RequestParam("file") MultipartFile file)
      throws IOException {
    return ResponseEntity.ok()
        .contentType(MediaType.IMAGE_JPEG)
        .body(converter.createThumbnail(file.getBytes()));
  }

  /** The converter's own exception, thrown in the worker. */
  @ExceptionHandler
  ProblemDetail handleInvalidImage(IOException exception) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.BAD_REQUEST, exception.getMessage());
  }

  /** The worker crashed, or was killed at the timeout. */
  @ExceptionHandler
  ProblemDetail handleFailedTask(TaskFailedException exception) {
    LOG.warn("A conversion failed: {}", exception.getMessage());
    return exception.error().kind() == TaskError.Kind.TIMEOUT
        ? ProblemDetail.forStatusAndDetail(HttpStatus.GATEWAY_TIMEOUT, "the conversion timed out")
        : ProblemDetail.forStatusAndDetail(
            HttpStatus.INTERNAL_SERVER_ERROR, "the converter crashed");
  }
}
