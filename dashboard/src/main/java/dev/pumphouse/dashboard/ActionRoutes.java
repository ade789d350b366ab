package dev.pumphouse.dashboard;

import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.transport.UnaryRpcClient;
import dev.pumphouse.dashboard.view.DisplayLabels;
import dev.pumphouse.proto.ControlGrpc.ControlBlockingStub;
import dev.pumphouse.proto.Name;
import dev.pumphouse.proto.StopSpec;
import dev.pumphouse.proto.StopTaskRequest;
import dev.pumphouse.proto.TaskInfo;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.HttpStatus;
import java.util.Map;
import java.util.function.BiFunction;

/** The POST routes behind the buttons. Each responds with one sentence that gives the result. */
record ActionRoutes(
    Renderer renderer, UnaryRpcClient rpcClient, QueryCache queries, boolean readOnly) {

  void registerRoutes(RoutesConfig routes) {
    registerAction(
        routes,
        "/tasks/{id}/cancel",
        (request, control) -> stopTask(request, control, /* kill= */ false));
    registerAction(
        routes,
        "/tasks/{id}/kill",
        (request, control) -> stopTask(request, control, /* kill= */ true));
    registerAction(
        routes,
        "/schedule/trigger",
        (request, control) ->
            "Triggered " + control.triggerSchedule(readScheduleName(request)).getName() + ".");
    registerAction(
        routes,
        "/schedule/pause",
        (request, control) ->
            "Paused " + control.pauseSchedule(readScheduleName(request)).getName() + ".");
    registerAction(
        routes,
        "/schedule/resume",
        (request, control) ->
            "Resumed " + control.resumeSchedule(readScheduleName(request)).getName() + ".");
  }

  private void registerAction(
      RoutesConfig routes, String path, BiFunction<Context, ControlBlockingStub, String> action) {
    routes.post(
        path,
        request -> {
          if (readOnly) {
            throw new ForbiddenResponse("This dashboard has a read-only ticket.");
          }
          try {
            String message = rpcClient.callControl(control -> action.apply(request, control));
            queries.invalidateAll();
            request.header("HX-Trigger", "actionCompleted");
            renderer.renderTemplate(
                request, "parts/notice", Map.of("text", message, "failed", false));
          } catch (CoordinatorRpcException e) {
            request.status(HttpStatus.CONFLICT);
            renderer.renderTemplate(
                request,
                "parts/notice",
                Map.of(
                    "text",
                    DisplayLabels.toSentence(String.valueOf(e.getMessage())),
                    "failed",
                    true));
          }
        });
  }

  private static String stopTask(Context request, ControlBlockingStub control, boolean kill) {
    TaskInfo task =
        control.stopTask(
            StopTaskRequest.newBuilder()
                .setId(request.pathParam("id"))
                .setSpec(StopSpec.newBuilder().setKill(kill))
                .build());
    if (DisplayLabels.isLive(task.getState())) {
      return "Task " + task.getId() + (kill ? " is being killed." : " has been asked to stop.");
    }
    return "Task " + task.getId() + " has ended: " + DisplayLabels.getLabel(task.getState()) + ".";
  }

  private static Name readScheduleName(Context request) {
    return Name.newBuilder().setName(PageRoutes.getQueryParameter(request, "name")).build();
  }
}
