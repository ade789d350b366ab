package outside;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.spring.WorkerBeans;
import dev.pumphouse.spring.WorkerConfiguration;
import java.io.Serializable;
import java.util.List;
import java.util.ServiceLoader;
import java.util.function.IntSupplier;
import javax.sql.DataSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.StringUtils;

/** Its tasks need its own classes and Spring's, which are both nested in the one jar. */
@SpringBootApplication
public class Boot {
  record Title(String text) implements Serializable {}

  public static class Provider implements IntSupplier {
    @Override
    public int getAsInt() {
      return 7;
    }
  }

  @WorkerConfiguration
  @ImportAutoConfiguration(DataSourceAutoConfiguration.class)
  static class Workers {}

  /** Spring Boot moves the application's META-INF to the outer jar. */
  static String describeResources() {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    return "providers "
        + ServiceLoader.load(IntSupplier.class).stream().count()
        + ", service files "
        + loader.resources("META-INF/services/java.util.function.IntSupplier").count()
        + ", version "
        + Boot.class.getPackage().getImplementationVersion();
  }

  public static void main(String[] arguments) {
    try (var context = SpringApplication.run(Boot.class, arguments)) {
      Pumphouse house = context.getBean(Pumphouse.class);
      List<String> words = List.of("pump", "house");
      System.out.println(
          house.map(words, (runtime, word) -> new Title(StringUtils.capitalize(word))).results());
      System.out.println("application: " + describeResources());
      System.out.println("worker: " + house.submit(runtime -> describeResources()).await());

      house
          .execute(
              runtime ->
                  new JdbcTemplate(WorkerBeans.getBean(runtime, DataSource.class))
                      .execute("CREATE TABLE answers AS SELECT 42 AS answer"))
          .await();
      JdbcTemplate database = context.getBean(JdbcTemplate.class);
      System.out.println("row: " + database.queryForMap("SELECT answer FROM answers"));
      System.out.println(
          "health: " + context.getBean("pumphouseHealthIndicator", HealthIndicator.class).health());
    }
  }
}
