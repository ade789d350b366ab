package dev.pumphouse.it.client.callbacks;

import static dev.pumphouse.it.support.Sessions.awaitState;
import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static dev.pumphouse.it.support.Sessions.getErrorText;
import static dev.pumphouse.it.support.Sessions.listIntegers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.client.TaskState;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.task.CallFailedException;
import dev.pumphouse.task.CallResult;
import dev.pumphouse.task.TaskContext;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The results of a task's calls to the application's handlers. */
class HandlerIT {
  static class Counter {
    private int last;

    int next() {
      return ++last;
    }

    static String getKind() {
      return "base";
    }
  }

  static final class Labeller extends Counter {
    static String getKind() {
      return "labeller";
    }

    String formatLabel(Object value) {
      return "object " + value;
    }

    String formatLabel(double value) {
      return "double " + value;
    }

    String formatLabel(long value) {
      return "long " + value;
    }

    String joinParts(String separator, String... parts) {
      return String.join(separator, parts);
    }

    int rejectRequest(String reason) throws IOException {
      if (!reason.isEmpty()) {
        throw new IOException(reason);
      }
      return 0;
    }
  }

  @InEveryClusterMode
  void unsynchronisedCounterReturnsADistinctNumberToEachCall(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(createReusingBuilder(8))) {
      house.registerHandler("next", new Counter(), "next");

      List<int[]> receivedNumbers =
          house
              .map(
                  listIntegers(400),
                  (runtime, n) ->
                      IntStream.range(0, n < 10 ? 2 : 1)
                          .map(i -> runtime.call(Integer.class, "next"))
                          .toArray())
              .results();

      assertThat(receivedNumbers.stream().flatMapToInt(Arrays::stream).sorted().toArray())
          .isEqualTo(IntStream.rangeClosed(1, 410).toArray());
    }
  }

  @InEveryClusterMode
  void handlersAreBuiltInOrLambdasOrMethods(ClusterMode mode) {
    Labeller labeller = new Labeller();
    try (Pumphouse house = mode.openSession(createReusingBuilder(1))) {
      house.registerHandler("count", arguments -> arguments.length);
      house.registerHandler("twice", Integer.class, n -> 2 * n);
      house.registerHandler("label", labeller, "formatLabel");
      house.registerHandler("join", labeller, "joinParts");
      house.registerHandler("next", labeller, "next");
      house.registerHandler("kind", Labeller.class, "getKind");
      house.registerHandler("jdk", new AtomicLong(6), "incrementAndGet");

      assertThat(callHandler(house, "echo", List.of(1, "a")).value()).isEqualTo(List.of(1, "a"));
      assertThat(callHandler(house, "upper", "é").value()).isEqualTo("É");
      assertThat(callHandler(house, "add", 1, 2L).value()).isEqualTo(3L);
      assertThat(callHandler(house, "add", 1, 0.5).value()).isEqualTo(1.5);
      assertThat(callHandler(house, "count", 1, null, "x").value()).isEqualTo(3);
      assertThat(callHandler(house, "twice", 4).value()).isEqualTo(8);
      assertThat(callHandler(house, "label", 1).value()).isEqualTo("long 1");
      assertThat(callHandler(house, "label", 1.5f).value()).isEqualTo("double 1.5");
      assertThat(callHandler(house, "label", "x").value()).isEqualTo("object x");
      assertThat(callHandler(house, "join", "-", "a", "b").value()).isEqualTo("a-b");
      assertThat(callHandler(house, "next").value()).isEqualTo(1);
      assertThat(callHandler(house, "kind").value()).isEqualTo("labeller");
      assertThat(callHandler(house, "jdk").value()).isEqualTo(7L);
      assertThatThrownBy(() -> house.registerHandler("typo", labeller, "lable"))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContainingAll("Labeller", "no method \"lable\"");
    }
  }

  @InEveryClusterMode
  void tryCallReturnsSuccessAndFailureAsValues(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(createReusingBuilder(1))) {
      CallResult success = callHandler(house, "upper", "a\"b");
      CallResult failure = house.submit(runtime -> runtime.tryCall("echo", new Object())).await();

      assertThat(success.isSuccess()).isTrue();
      assertThat(success.toJson()).isEqualTo("{\"success\":true,\"value\":\"A\\\"B\"}");
      assertThat(failure.isSuccess()).isFalse();
      assertThat(failure.toJson())
          .startsWith("{\"success\":false,\"error\":\"")
          .contains("not Serializable");
    }
  }

  @InEveryClusterMode
  void failedCallReportsItsCause(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(createReusingBuilder(1))) {
      house.registerHandler("refuse", new Labeller(), "rejectRequest");

      CallFailedException thrown = callHandler(house, "refuse", "no stock").error();
      assertThat(thrown).hasMessageContaining("no stock");
      assertThat(thrown.remoteType()).isEqualTo("java.io.IOException");
      assertThat(thrown.remoteStack()).contains("Labeller.rejectRequest");
      assertThat(callHandler(house, "refuse").error())
          .hasMessageContaining("takes (String), but was called with ()");
      assertThat(callHandler(house, "refuse", 1).error())
          .hasMessageContaining("called with (Integer)");

      TaskHandle<Object> unknown = house.submit(runtime -> runtime.call("refuze"));
      awaitState(unknown, TaskState.FAILED);
      assertThat(getErrorText(unknown))
          .contains("no handler \"refuze\"", "add, echo, refuse, upper");
    }
  }

  private static CallResult callHandler(Pumphouse house, String handler, Object... arguments) {
    return house.submit(runtime -> runtime.tryCall(handler, arguments)).await();
  }

  @SuppressWarnings("InfiniteRecursion")
  private static int callForever(TaskContext runtime) {
    return runtime.call(Integer.class, "one") + callForever(runtime);
  }

  @Test
  void taskThatOverflowsItsStackDuringCallsCanStillCall() {
    try (Pumphouse house = ClusterMode.builder().workerJvmOptions("-Xss256k").embedded()) {
      house.registerHandler("one", () -> 1);
      TaskHandle<Integer> task =
          house.submit(
              runtime -> {
                try {
                  return callForever(runtime);
                } catch (StackOverflowError expected) {
                  return -runtime.call(Integer.class, "one");
                }
              });

      assertThat(task.await()).isEqualTo(-1);
    }
  }
}
