package dev.pumphouse.it.inheritance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.it.support.ClusterMode;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.Locale;
import java.util.TimeZone;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a session sets explicitly takes precedence over what its workers inherit. */
class ExplicitSettingsIT {
  private final TimeZone originalZone = TimeZone.getDefault();

  @AfterEach
  void restoreSettings() {
    TimeZone.setDefault(originalZone);
    System.clearProperty("shop.vat");
  }

  private static String describeSettings() {
    return ZoneId.systemDefault()
        + " "
        + Locale.getDefault().getLanguage()
        + " "
        + System.getProperty("shop.vat");
  }

  @Test
  void explicitOptionsTakePrecedenceAfterTheApplicationChangesItsDefaults() {
    System.setProperty("shop.vat", "21");
    PumphouseBuilder builder =
        ClusterMode.builder()
            .workerJvmOptions(
                "-Duser.timezone=Europe/Madrid", "-Duser.language=es", "-Dshop.vat=10");
    try (Pumphouse house = builder.embedded()) {
      TimeZone.setDefault(TimeZone.getTimeZone("Asia/Tokyo"));

      assertThat(house.submit(runtime -> describeSettings()).await())
          .isEqualTo("Europe/Madrid es 10");
    }
  }

  @Test
  void explicitVariablesTakePrecedence() {
    PumphouseBuilder builder =
        ClusterMode.builder()
            .workerEnvironment("TZ", "Europe/Madrid")
            .workerEnvironment("JAVA_TOOL_OPTIONS", "-Duser.language=es -Dshop.vat=10");
    System.setProperty("shop.vat", "21");
    try (Pumphouse house = builder.embedded()) {
      assertThat(house.submit(runtime -> describeSettings()).await())
          .isEqualTo("Europe/Madrid es 10");
    }
  }

  @Test
  void defaultsSetByInitAreKept() {
    PumphouseBuilder builder =
        ClusterMode.builder()
            .maxTasksPerWorker(10)
            .workerInit(
                runtime -> {
                  TimeZone.setDefault(TimeZone.getTimeZone("Europe/Madrid"));
                  Locale.setDefault(Locale.ITALY);
                });
    try (Pumphouse house = builder.embedded()) {
      assertThat(house.submit(runtime -> describeSettings()).await())
          .isEqualTo("Europe/Madrid it null");
    }
  }

  @Test
  void temporaryDirectoryInAVariableIsUsed(@TempDir Path directory) {
    String option = "-Djava.io.tmpdir=" + directory;
    try (Pumphouse house =
        ClusterMode.builder().workerEnvironment("JAVA_TOOL_OPTIONS", option).embedded()) {
      assertThat(house.submit(runtime -> System.getProperty("java.io.tmpdir")).await())
          .startsWith(directory + "/");
    }
  }

  @Test
  void scriptFollowsAChangedTimeZone() {
    try (Pumphouse house = ClusterMode.builder().embedded()) {
      TimeZone.setDefault(TimeZone.getTimeZone("Asia/Tokyo"));

      assertThat(house.runScript("return java.time.ZoneId.systemDefault();", "zone").await())
          .isEqualTo(ZoneId.of("Asia/Tokyo"));
    }
  }

  @Test
  void inheritanceOfOptionsAndPropertiesCanBeTurnedOff() {
    System.setProperty("shop.vat", "21");
    assertThat(getClass().desiredAssertionStatus()).isTrue();
    for (boolean inherit : new boolean[] {true, false}) {
      try (Pumphouse house = ClusterMode.builder().inheritJvmOptions(inherit).embedded()) {
        String settings =
            house
                .submit(
                    runtime ->
                        System.getProperty("shop.vat")
                            + " "
                            + ExplicitSettingsIT.class.desiredAssertionStatus())
                .await();

        assertThat(settings).isEqualTo(inherit ? "21 true" : "null false");
      }
    }
  }
}
