package outside;

import dev.pumphouse.client.Command;
import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.Schedule;
import java.nio.file.Path;
import java.time.ZoneOffset;

/** Shares one jar with all its dependencies. An unrelocated gRPC does not start from such a jar. */
public final class Fat {
  public static void main(String[] arguments) {
    try (Pumphouse house = Pumphouse.builder().connect(Path.of(arguments[0]))) {
      System.out.println("cluster: " + house.submit(runtime -> 6 * 7).await());
    }
    try (Pumphouse house = Pumphouse.builder().dataFolder(Path.of(arguments[1])).embedded()) {
      System.out.println("embedded: " + house.submit(runtime -> 6 * 7).await());
      house.schedules().add(Schedule.cron("yearly", "0 0 1 1 *", ZoneOffset.UTC).command(Command.of("true")));
      System.out.println("schedules: " + house.schedules().list().size());
    }
  }
}
