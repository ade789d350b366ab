package dev.pumphouse.examples.uploads;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.TaskOptions;
import dev.pumphouse.spring.PumphouseCustomizer;
import java.time.Duration;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** The service. Its {@code pumphouse.*} settings are in application.properties. */
@SpringBootApplication
public class UploadService {
  /**
   * Bounds a request with its queue time. Such a task is also never queued behind one that hangs.
   */
  private static final TaskOptions OPTIONS =
      TaskOptions.defaults().deadline(Duration.ofSeconds(30));

  public static void main(String[] arguments) {
    SpringApplication.run(UploadService.class, arguments);
  }

  /** Each call of this bean is a task, on one instance of the converter in each worker. */
  @Bean
  ImageConverter imageConverter(Pumphouse house) {
    return house.createProxy(
        ImageConverter.class, runtime -> new FaultInjector(new ImageIoConverter()), OPTIONS);
  }

  /** A replacement worker warms up before it takes a request. */
  @Bean
  PumphouseCustomizer workerWarmUp() {
    return builder -> builder.workerInit(runtime -> ImageIoConverter.warmUp());
  }
}
