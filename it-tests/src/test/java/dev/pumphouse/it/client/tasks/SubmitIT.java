package dev.pumphouse.it.client.tasks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.task.Task;
import dev.pumphouse.task.TaskContext;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;

/** The kinds of task, and the ways to get their results. */
class SubmitIT {
  record Point(int x, int y) implements Serializable {}

  record SwapCoordinates(Point point) implements Task<Point> {
    @Override
    public Point run(TaskContext runtime) {
      return new Point(point.y(), point.x());
    }
  }

  @InEveryClusterMode
  void lambdasScriptsAndTaskObjectsRunInOtherProcesses(ClusterMode mode) {
    try (Pumphouse house = mode.openSession()) {
      house.publish("rate", 21);
      Point point = new Point(1, 2);

      TaskHandle<Long> lambda = house.submit(runtime -> ProcessHandle.current().pid());
      TaskHandle<Object> script =
          house.runScript("return 2 * runtime.getValue(Integer.class, \"rate\");", "double");
      TaskHandle<Point> object = house.submit(new SwapCoordinates(point));
      TaskHandle<String> caller =
          house.submit(runtime -> runtime.call(String.class, "upper", "x" + point.x()));

      assertThat(lambda.await()).isNotEqualTo(ProcessHandle.current().pid());
      assertThat(script.await()).isEqualTo(42);
      assertThat(object.await()).isEqualTo(new Point(2, 1));
      assertThat(caller.await()).isEqualTo("X1");
      assertThat(house.runCommand("echo", "a  b").await().stdout()).isEqualTo("a  b\n");
    }
  }

  @InEveryClusterMode
  void mapReturnsOneOutcomeForEachInput(ClusterMode mode) {
    List<Integer> inputs = IntStream.range(0, 50_000).boxed().toList();
    int step = 3;
    try (Pumphouse house =
        mode.openSession(ClusterMode.builder().maxWorkers(2).maxTasksPerWorker(1_000_000))) {
      List<Integer> results = house.map(inputs, (runtime, n) -> n + step).results();

      assertThat(results).isEqualTo(inputs.stream().map(n -> n + step).toList());
    }
  }
}
