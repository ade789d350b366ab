package dev.pumphouse.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.HttpStatus;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Responds to a failed request with one line of plain text. */
final class ErrorHandlers {
  private static final Logger LOG = LoggerFactory.getLogger(ErrorHandlers.class);

  private ErrorHandlers() {}

  static void registerHandlers(RoutesConfig routes) {
    routes.exception(
        HttpResponseException.class,
        (rejection, request) -> sendError(request, rejection.getStatus(), rejection.getMessage()));
    routes.exception(
        IllegalArgumentException.class,
        (invalidArgument, request) ->
            sendError(request, HttpStatus.BAD_REQUEST.getCode(), invalidArgument.getMessage()));
    routes.exception(
        RuntimeException.class,
        (failure, request) -> {
          LOG.error("The dashboard failed to handle a request", failure);
          sendError(
              request,
              HttpStatus.INTERNAL_SERVER_ERROR.getCode(),
              "The dashboard failed. Its log says why.");
        });
  }

  private static void sendError(Context request, int status, @Nullable String reason) {
    request
        .status(status)
        .contentType("text/plain; charset=utf-8")
        .result((reason + "\n").getBytes(UTF_8));
  }
}
