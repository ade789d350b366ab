package dev.pumphouse.it.containers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.task.Task;
import dev.pumphouse.task.TaskFunction;
import java.util.stream.Stream;

/**
 * The tasks that run in the containers. A worker initialises the class that declares a lambda, so
 * these lambdas cannot be in the test classes, whose static fields are clusters.
 */
final class ContainerTasks {
  private ContainerTasks() {}

  static TaskFunction<Integer, AttemptRecord> recordAttempt() {
    return AttemptRecord::of;
  }

  static Task<AttemptRecord> awaitBarrier(int input) {
    return runtime -> BatchBarrier.awaitRelease(runtime, input);
  }

  static TaskFunction<Integer, AttemptRecord> useJarOutsideImage() {
    return (runtime, input) -> {
      assertThat(input).isNotNegative();
      return BatchBarrier.awaitRelease(runtime, input);
    };
  }

  static TaskFunction<Integer, Integer> requestNextNumber() {
    return (runtime, input) -> {
      BatchBarrier.awaitRelease(runtime, input);
      return runtime.call(Integer.class, "nextNumber");
    };
  }

  static Task<String> readHostAndValue(String key) {
    return runtime -> System.getenv("HOSTNAME") + " " + runtime.getValue(key);
  }

  static Task<Integer> allocateMebibytes(int mebibytes) {
    return runtime -> Stream.generate(() -> new byte[1 << 20]).limit(mebibytes).toList().size();
  }
}
