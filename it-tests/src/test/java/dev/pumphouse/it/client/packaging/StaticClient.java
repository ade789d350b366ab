package dev.pumphouse.it.client.packaging;

import dev.pumphouse.client.Pumphouse;
import java.io.IOException;
import java.io.OutputStream;

/** An application whose client is in a static field, which each of its workers initialises too. */
final class StaticClient {
  private static final Pumphouse HOUSE =
      Pumphouse.builder().maxWorkers(1).maxTasksPerWorker(10).embedded();

  static {
    HOUSE.publish("rate", 21);
    HOUSE.registerHandler("twice", Integer.class, n -> 2 * n);
  }

  private StaticClient() {}

  /** Exits at the end of stdin, and never closes the client. */
  public static void main(String[] arguments) throws IOException {
    System.out.println(
        "answer "
            + HOUSE.submit(runtime -> runtime.call("twice", runtime.getValue("rate"))).await());
    System.out.println(
        "children " + HOUSE.submit(runtime -> ProcessHandle.current().children().count()).await());
    System.in.transferTo(OutputStream.nullOutputStream());
  }
}
