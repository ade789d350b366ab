package dev.pumphouse.dashboard;

import dev.pumphouse.dashboard.view.BatchRow;
import dev.pumphouse.dashboard.view.PageContext;
import dev.pumphouse.dashboard.view.Section;
import dev.pumphouse.dashboard.view.SlotOccupancy;
import dev.pumphouse.dashboard.view.TaskSearch;
import dev.pumphouse.dashboard.view.TimeRange;
import dev.pumphouse.dashboard.view.Timeline;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.NotFoundResponse;
import java.util.Map;
import java.util.Objects;

/** The GET routes: each page's path, template and model. */
record PageRoutes(Renderer renderer, StatusPoller statusPoller, QueryCache queries) {

  void registerRoutes(RoutesConfig routes) {
    registerPage(routes, "/", Section.OVERVIEW, "overview", this::loadOverview);
    registerPage(routes, "/tasks", Section.TASKS, "tasks", this::loadTasks);
    registerPage(routes, "/tasks/{id}", Section.TASKS, "task", this::loadTask);
    registerPage(routes, "/batches", Section.BATCHES, "batches", this::loadBatches);
    registerPage(routes, "/failures", Section.FAILURES, "failures", this::loadFailures);
    registerPage(routes, "/agents", Section.AGENTS, "agents", this::loadAgents);
    registerPage(routes, "/timeline", Section.TIMELINE, "timeline", this::loadTimeline);
    registerPage(routes, "/schedules", Section.SCHEDULES, "schedules", this::loadSchedules);
    registerPage(routes, "/schedule", Section.SCHEDULES, "schedule", this::loadSchedule);
  }

  private void registerPage(
      RoutesConfig routes,
      String path,
      Section section,
      String template,
      Renderer.ModelLoader model) {
    routes.get(path, request -> renderer.renderPage(request, section, template, model));
  }

  private Map<String, Object> loadOverview(Context request, PageContext context) {
    return Map.of(
        "charts", statusPoller.buildCharts(TimeRange.parse(getQueryParameter(request, "span"))),
        "batches", BatchRow.listBatches(context.status()),
        "groups", queries.listFailureGroups(),
        "schedules", queries.listSchedules());
  }

  private Map<String, Object> loadTasks(Context request, PageContext context) {
    TaskSearch search = TaskSearch.parse(name -> getQueryParameter(request, name));
    return Map.of("search", search, "page", queries.searchTasks(search.toFilter()));
  }

  private Map<String, Object> loadTask(Context request, PageContext context) {
    String id = request.pathParam("id");
    return Map.of(
        "detail",
        queries
            .findTask(id)
            .orElseThrow(
                () ->
                    new NotFoundResponse(
                        "Task " + id + " has left the history, or never existed.")));
  }

  private Map<String, Object> loadBatches(Context request, PageContext context) {
    return Map.of("batches", BatchRow.listBatches(context.status()));
  }

  private Map<String, Object> loadFailures(Context request, PageContext context) {
    return Map.of("groups", queries.listFailureGroups(), "tasks", queries.listUnsuccessfulTasks());
  }

  private Map<String, Object> loadAgents(Context request, PageContext context) {
    return Map.of("slots", SlotOccupancy.of(queries.listRunningTasks()));
  }

  private Map<String, Object> loadTimeline(Context request, PageContext context) {
    TimeRange range = TimeRange.parse(getQueryParameter(request, "span"));
    return Map.of(
        "range",
        range,
        "timeline",
        new Timeline(
            range,
            context.now(),
            queries.listEndedTasks(),
            queries.listRunningTasks().getTasksList()));
  }

  private Map<String, Object> loadSchedules(Context request, PageContext context) {
    return Map.of("schedules", queries.listSchedules());
  }

  private Map<String, Object> loadSchedule(Context request, PageContext context) {
    String name = getQueryParameter(request, "name");
    return Map.of(
        "detail",
        queries
            .findSchedule(name)
            .orElseThrow(() -> new NotFoundResponse("There is no schedule \"" + name + "\".")));
  }

  static String getQueryParameter(Context request, String name) {
    return Objects.requireNonNullElse(request.queryParam(name), "");
  }
}
