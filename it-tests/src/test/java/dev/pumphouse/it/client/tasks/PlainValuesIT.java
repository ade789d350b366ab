package dev.pumphouse.it.client.tasks;

import static dev.pumphouse.it.support.Sessions.createReusingBuilder;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.Gson;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.client.Schedule;
import dev.pumphouse.client.TaskHandle;
import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.InEveryClusterMode;
import dev.pumphouse.it.support.Wait;
import dev.pumphouse.task.Codec;
import dev.pumphouse.worker.ValueCodec;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import kotlin.Unit;
import kotlin.collections.CollectionsKt;
import kotlin.random.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Records and the values of codecs, on each way between an application and its workers. */
class PlainValuesIT {
  @TempDir Path directory;

  record Page(int number, Optional<String> title, Author author) {}

  static final class Author {
    String name = "";

    static Author of(String name) {
      Author author = new Author();
      author.name = name;
      return author;
    }
  }

  record JsonCodec() implements Codec {
    private static final Gson GSON = new Gson();

    @Override
    public boolean supports(Class<?> type) {
      return type == Author.class;
    }

    @Override
    public byte[] encode(Object value) {
      return GSON.toJson(value).getBytes(UTF_8);
    }

    @Override
    public Object decode(byte[] bytes, Class<?> type) {
      return GSON.fromJson(new String(bytes, UTF_8), type);
    }
  }

  private static PumphouseBuilder createBuilder() {
    Author author = Author.of("init");
    return createReusingBuilder(1)
        .classPath(
            Stream.concat(
                    ClassPaths.getWorkerClassPath().stream(),
                    Stream.of(ClassPaths.getCodeLocation(Gson.class)))
                .toList())
        .codec(new JsonCodec())
        .workerInit(runtime -> runtime.workerState().put("author", author));
  }

  private static TaskHandle<Page> submitThroughEveryChannel(Pumphouse house) {
    Page captured = new Page(1, Optional.of("title"), Author.of("captured"));
    house.publish("author", Author.of("published"));
    house.registerHandler("rename", Author.class, author -> Author.of(author.name + " handled"));
    return house.submit(
        runtime -> {
          String names =
              String.join(
                  " ",
                  ((Author) runtime.workerState().get("author")).name,
                  runtime.getValue(Author.class, "author").name,
                  runtime.call(Author.class, "rename", captured.author()).name);
          return new Page(captured.number(), captured.title(), Author.of(names));
        });
  }

  @InEveryClusterMode
  void codecAppliesToCapturesHooksBlackboardHandlersInputsAndResults(ClusterMode mode) {
    try (Pumphouse house = mode.openSession(createBuilder())) {
      Page page = submitThroughEveryChannel(house).await();
      List<Integer> numbers =
          house
              .map(List.of(page, page), (runtime, input) -> input.number() + page.number())
              .results();

      assertThat(page.title()).contains("title");
      assertThat(page.author().name).isEqualTo("init published captured handled");
      assertThat(numbers).containsExactly(2, 2);
      assertThatThrownBy(house.submit(runtime -> List.of(Optional.of(new Object())))::await)
          .hasMessageContaining("the result holds a java.lang.Object")
          .hasMessageContaining("at List[0].get()");
    }
  }

  @Test
  void manualSessionUsesTheCodec() {
    try (Pumphouse house = createBuilder().manual()) {
      TaskHandle<Page> task = submitThroughEveryChannel(house);
      house.runAll();

      assertThat(task.result().author().name).isEqualTo("init published captured handled");
    }
  }

  @Test
  void scheduleUsesTheCodecOfItsSession() {
    Author author = Author.of("scheduled");
    Path file = directory.resolve("author");
    try (Pumphouse house = createBuilder().embedded()) {
      house
          .schedules()
          .add(
              Schedule.every("report", Duration.ofDays(1))
                  .task(runtime -> Files.writeString(file, author.name)));
      house.schedules().trigger("report");

      Wait.until(
          "the pass", () -> Files.exists(file) && Files.readString(file).equals("scheduled"));
    }
  }

  @Test
  void kotlinObjectsStaySingletons() {
    for (Object singleton : List.of(Unit.INSTANCE, Random.Default, CollectionsKt.emptyList())) {
      assertThat(copyValue(singleton)).isSameAs(singleton);
      assertThat(((Object[]) copyValue(new Object[] {singleton}))[0]).isSameAs(singleton);
    }
  }

  private static Object copyValue(Object value) {
    return ValueCodec.decode(
        "it",
        ByteBuffer.wrap(ValueCodec.encode("it", value)),
        PlainValuesIT.class.getClassLoader());
  }

  @Test
  void serialisationFilterAppliesToRecords() {
    record Allowed(int number) {}
    record Denied(int number) {}
    Allowed allowed = new Allowed(1);
    Denied denied = new Denied(2);
    String filter = "-Djdk.serialFilter=!" + Denied.class.getName();
    try (Pumphouse house = createReusingBuilder(1).workerJvmOptions(filter).embedded()) {
      Object[] inObjectStream = {denied};

      assertThat(house.submit(runtime -> allowed.number()).await()).isEqualTo(1);
      assertThatThrownBy(house.submit(runtime -> denied.number())::await)
          .hasMessageContaining("the serialisation filter rejects " + Denied.class.getName());
      assertThatThrownBy(house.submit(runtime -> inObjectStream.length)::await)
          .hasMessageContaining("REJECTED");
    }
  }
}
