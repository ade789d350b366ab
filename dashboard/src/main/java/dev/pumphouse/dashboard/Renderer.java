package dev.pumphouse.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.dashboard.view.Banner;
import dev.pumphouse.dashboard.view.PageContext;
import dev.pumphouse.dashboard.view.Section;
import gg.jte.ContentType;
import gg.jte.TemplateEngine;
import gg.jte.output.StringOutput;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import io.javalin.http.NotFoundResponse;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Renders templates, or a placeholder page if the page's subject does not exist or the coordinator
 * is unavailable.
 */
record Renderer(StatusPoller statusPoller, String target, boolean readOnly) {
  private static final TemplateEngine ENGINE =
      TemplateEngine.createPrecompiled(
          null, ContentType.Html, null, "dev.pumphouse.dashboard.templates");

  /**
   * Loads a template's parameters. Throws {@link NotFoundResponse}, whose message is shown to the
   * user, if the page's task or schedule does not exist.
   */
  @FunctionalInterface
  interface ModelLoader {
    Map<String, Object> loadModel(Context request, PageContext context);
  }

  void renderPage(Context request, Section section, String template, ModelLoader model) {
    PageContext context =
        new PageContext(
            section,
            statusPoller.getLastStatus(),
            statusPoller.getCoordinatorTimeMillis(),
            target,
            readOnly);
    Optional<String> unavailableReason = statusPoller.getUnavailableReason(target);
    if (unavailableReason.isPresent()) {
      renderUnavailable(request, context, unavailableReason.get());
      return;
    }
    try {
      Map<String, Object> parameters = new HashMap<>(model.loadModel(request, context));
      parameters.put("context", context);
      renderTemplate(request, "pages/" + template, parameters);
    } catch (CoordinatorRpcException e) {
      renderUnavailable(request, context, String.valueOf(e.getMessage()));
    } catch (NotFoundResponse e) {
      renderPlaceholder(
          request,
          context,
          HttpStatus.NOT_FOUND,
          new Banner(
              "Not found", String.valueOf(e.getMessage()), /* coordinatorUnavailable= */ false));
    }
  }

  private void renderUnavailable(Context request, PageContext context, String reason) {
    String detail =
        "Last response "
            + context.formatTimeSince(context.status().getNow())
            + ": "
            + reason
            + ". This page resumes automatically when the coordinator responds.";
    renderPlaceholder(
        request,
        context,
        HttpStatus.SERVICE_UNAVAILABLE,
        new Banner("The coordinator is away", detail, /* coordinatorUnavailable= */ true));
  }

  /** An open tab takes only the banner from this response, and keeps its content. */
  private void renderPlaceholder(
      Context request, PageContext context, HttpStatus status, Banner banner) {
    request.status(request.header("HX-Request") == null ? status : HttpStatus.OK);
    renderTemplate(request, "pages/placeholder", Map.of("context", context, "banner", banner));
  }

  void renderTemplate(Context request, String template, Map<String, Object> parameters) {
    StringOutput output = new StringOutput();
    ENGINE.render(template + ".jte", parameters, output);
    request.contentType("text/html; charset=utf-8").result(output.toString().getBytes(UTF_8));
  }
}
