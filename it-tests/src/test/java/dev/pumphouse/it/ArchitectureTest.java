package dev.pumphouse.it;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMethodCall;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.pumphouse.common.util.Threads;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the code to docs/architecture.md. */
class ArchitectureTest {
  private static final JavaClasses CODE =
      new ClassFileImporter()
          .withImportOption(location -> !location.contains("/dev/pumphouse/proto/"))
          .importPaths(
              Stream.of(
                      "proto",
                      "worker",
                      "coordinator",
                      "agent",
                      "client",
                      "embedded",
                      "dashboard",
                      "examples")
                  .map(module -> Path.of("..", module, "target/classes"))
                  .toList());

  private static final String[] CORES = packages("coordinator.core agent.core client.core");

  private static String[] packages(String names) {
    return Arrays.stream(names.split(" "))
        .map(name -> "dev.pumphouse." + name + "..")
        .toArray(String[]::new);
  }

  @ParameterizedTest(name = "{0} may use {1}")
  @CsvSource({
    "common,      proto",
    "task worker, task worker",
    "coordinator, proto common",
    "agent,       proto common task worker",
    "client,      proto common task worker",
    "embedded,    proto common client coordinator agent",
    "dashboard,   proto common",
    "examples,    task client",
  })
  void aModuleUsesOnlyWhatItMay(String module, String allowed) {
    noClasses()
        .that()
        .resideInAnyPackage(packages(module))
        .should()
        .dependOnClassesThat(
            resideInAnyPackage("dev.pumphouse..")
                .and(resideInAnyPackage(packages(module + " " + allowed)).negate()))
        .check(CODE);
  }

  @Test
  void aWorkerNeedsTheJdkAlone() {
    classes()
        .that()
        .resideInAnyPackage(packages("task worker"))
        .and()
        // These load only for a session that forwards logs or traces, with the application's jars.
        .resideOutsideOfPackages(packages("worker.context worker.logging"))
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage("java..", "dev.pumphouse..", "org.jspecify.annotations", "")
        .check(CODE);
  }

  @Test
  void theCoresHaveNoIoAndNoThreads() {
    Set<String> forbidden =
        Set.of(
            Thread.class.getName(),
            Process.class.getName(),
            ProcessBuilder.class.getName(),
            System.class.getName(),
            Threads.class.getName());
    noClasses()
        .that()
        .resideInAnyPackage(CORES)
        .should()
        .dependOnClassesThat(
            resideInAnyPackage(
                    "java.io..",
                    "java.nio.file..",
                    "java.nio.channels..",
                    "java.net..",
                    "java.sql..",
                    "java.util.concurrent..",
                    "io.grpc..",
                    "org.slf4j..")
                .or(
                    describe(
                        "threads, processes or the system",
                        (JavaClass type) -> forbidden.contains(type.getName()))))
        .check(CODE);
  }

  @Test
  void theCoresReadNoClock() {
    noClasses()
        .that()
        .resideInAnyPackage(CORES)
        .should()
        .callMethodWhere(
            describe(
                "it tells the time",
                (JavaMethodCall call) ->
                    call.getTargetOwner().getPackageName().equals("java.time")
                        && (call.getName().equals("now") || call.getName().startsWith("system"))))
        .check(CODE);
  }

  @Test
  void theClientsApiShowsNoGrpcOrProtobufType() {
    List<String> shown =
        CODE.stream()
            .filter(
                type ->
                    type.getPackageName().equals("dev.pumphouse.client")
                        && !type.getSimpleName().equals("Tracing") // It takes an OpenTelemetry.
                        && type.getModifiers().contains(JavaModifier.PUBLIC))
            .flatMap(type -> type.getMembers().stream())
            .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
            .flatMap(member -> member.getAllInvolvedRawTypes().stream())
            .map(JavaClass::getPackageName)
            .distinct()
            .toList();

    assertThat(shown)
        .contains("dev.pumphouse.task")
        .allMatch(
            name ->
                name.startsWith("java.")
                    || name.equals("dev.pumphouse.client")
                    || name.equals("dev.pumphouse.task"));
  }
}
