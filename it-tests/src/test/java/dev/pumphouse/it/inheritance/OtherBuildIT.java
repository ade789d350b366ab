package dev.pumphouse.it.inheritance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Schedule;
import dev.pumphouse.client.SchedulePass;
import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Javac;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.Action;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A stored schedule whose classes are on the agent's host, where a later build replaces them. */
class OtherBuildIT {
  private static final String SOURCE =
      """
      import dev.pumphouse.task.*;
      import java.util.*;
      public class Jobs {
        static void report(TaskContext runtime) { System.out.println("report of %1$s"); }
        static void purge(TaskContext runtime) { System.out.println("purge"); }
        static Action wrap(Action inner) { return new Wrapper(inner); }
        record Wrapper(Action inner) implements Action {
          public void run(TaskContext runtime) throws Exception { inner.run(runtime); }
        }
        %3$s
        static Action createReport() {
          record Job() implements Action { public void run(TaskContext r) { report(r); } }
          return new Job();
        }
        public static List<Action> list() { return List.of(%2$s); }
      }
      """;

  /** Its local class takes the name of the one in createReport. */
  private static final String INSERTED_METHOD =
      """
      static Action createPurge() {
        record Job() implements Action { public void run(TaskContext r) { purge(r); } }
        return new Job();
      }
      """;

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          runtime -> report(runtime)                                     | false
          wrap(runtime -> report(runtime))                               | false
          new Action() { public void run(TaskContext r) { report(r); } } | false
          createReport()                                                 | false
          Jobs::report                                                   | true
          wrap(Jobs::report)                                             | true
          """)
  void scheduleRunsTheSameFunctionInALaterBuildOrFails(String expression, boolean hasStableName)
      throws Exception {
    compileJobs("one", expression);
    try (URLClassLoader loader = new URLClassLoader(new URL[] {directory.toUri().toURL()});
        Pumphouse house = ClusterMode.builder().embedded()) {
      List<?> jobs = (List<?>) loader.loadClass("Jobs").getMethod("list").invoke(null);
      house
          .schedules()
          .add(
              Schedule.every("report", Duration.ofHours(1))
                  .agentClassPath(directory.toString())
                  .task((Action) jobs.get(0)));
      assertThat(triggerAndAwaitRun(house).output()).contains("report of one");

      compileJobs("two", expression.replace("report", "purge") + ", " + expression);
      SchedulePass run = triggerAndAwaitRun(house);

      if (hasStableName) {
        assertThat(run.output()).contains("report of two");
      } else {
        assertThat(run.output()).doesNotContain("purge");
        assertThat(run.error().orElseThrow().message()).containsPattern("Jobs.* has changed");
      }
    }
  }

  private static SchedulePass triggerAndAwaitRun(Pumphouse house) {
    int runCount = house.schedules().history("report").size();
    house.schedules().trigger("report");
    Wait.until(
        "the schedule run to end",
        () -> {
          List<SchedulePass> history = house.schedules().history("report");
          return history.size() > runCount && history.get(0).endedAt().isPresent();
        });
    return house.schedules().history("report").get(0);
  }

  private void compileJobs(String release, String actions) throws IOException {
    Path source =
        Files.writeString(
            directory.resolve("Jobs.java"),
            SOURCE.formatted(release, actions, release.equals("two") ? INSERTED_METHOD : ""));
    Javac.compile("-cp", ClassPaths.getCodeLocation(Action.class), source);
  }
}
