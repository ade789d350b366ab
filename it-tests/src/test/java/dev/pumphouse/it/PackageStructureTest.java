package dev.pumphouse.it;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import com.google.common.graph.Graph;
import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Enforces the layering inside each module. {@link ArchitectureTest} does so between modules. */
class PackageStructureTest {
  private static final String PREFIX = "dev.pumphouse.";
  private static final String CLIENT_API = PREFIX + "client";
  private static final int MAX_CYCLE_CLASS_COUNT = 10;
  private static final int MAX_PACKAGE_CLASS_COUNT = 18;

  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(
              location ->
                  Stream.of("/pumphouse/proto/", "/dashboard/templates/", "package-info")
                      .noneMatch(location::contains))
          .importPaths(
              Stream.of(
                      "proto",
                      "worker",
                      "coordinator",
                      "agent",
                      "client",
                      "embedded",
                      "dashboard",
                      "cli")
                  .map(module -> Path.of("..", module, "target/classes"))
                  .toList());

  /**
   * A package may use only the packages of later layers, and "." is the module's root package. The
   * client's root package is its public API, which every layer may use.
   */
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          common      | transport > protocol > util
          worker      | runtime > logging output > pipe > attempt > context function > .
          coordinator | . > rpc > auth loop > store.sql > store > core > core.admin \
                        > core.peers core.schedules > core.tasks > core.placement \
                        > core.connections > core.state > core.cron > core.model
          agent       | . > command manual pipe > host > tuning > process > code \
                        > core.slots > core.ports > core
          client      | . > internal.session > internal.batch internal.callbacks internal.futures \
                        > internal.tasks > internal.pump internal.code > internal.jvm internal.telemetry > core.batch \
                        > core.session > core.acks > core.tasks core internal spi
          dashboard   | . > view
          cli         | . > demo > map schedule server > admin store work > support > output
          """)
  void packageUsesOnlyLaterLayers(String module, String layers) {
    List<String> forbidden = new ArrayList<>();
    for (String layer : layers.split(">", -1)) {
      List<String> packages =
          Stream.of(layer.strip().split(" +", -1))
              .map(name -> PREFIX + module + (name.equals(".") ? "" : "." + name))
              .toList();
      forbidden.addAll(packages);
      for (String name : packages) {
        String[] others =
            forbidden.stream()
                .filter(other -> !other.equals(name) && !other.equals(CLIENT_API))
                .toArray(String[]::new);
        if (others.length > 0) {
          noClasses()
              .that()
              .resideInAPackage(name)
              .should()
              .dependOnClassesThat()
              .resideInAnyPackage(others)
              .check(CLASSES);
        }
      }
    }
    classes()
        .that()
        .resideInAPackage(PREFIX + module + "..")
        .should()
        .resideInAnyPackage(forbidden.toArray(String[]::new))
        .because("every package belongs to a layer")
        .check(CLASSES);
  }

  @Test
  void dependencyCyclesAreSmall() {
    MutableGraph<String> graph = GraphBuilder.directed().allowsSelfLoops(true).build();
    for (JavaClass type : CLASSES) {
      type.getDirectDependenciesFromSelf().stream()
          .map(dependency -> dependency.getTargetClass().getBaseComponentType())
          .filter(target -> CLASSES.contain(target.getName()))
          .forEach(target -> graph.putEdge(getTopLevelName(type), getTopLevelName(target)));
    }
    Graph<String> reversed = Graphs.transpose(graph);

    assertThat(graph.nodes()).isNotEmpty();
    for (String name : graph.nodes()) {
      Set<String> cycle =
          Sets.intersection(
              Graphs.reachableNodes(graph, name), Graphs.reachableNodes(reversed, name));
      assertThat(cycle).hasSizeLessThanOrEqualTo(MAX_CYCLE_CLASS_COUNT);
    }
  }

  @Test
  void packagesAreSmall() {
    Map<String, Long> classCounts =
        CLASSES.stream()
            .filter(type -> type.isTopLevelClass() && !type.getPackageName().equals(CLIENT_API))
            .collect(groupingBy(JavaClass::getPackageName, counting()));

    assertThat(classCounts)
        .isNotEmpty()
        .allSatisfy(
            (name, count) ->
                assertThat(count).as(name).isLessThanOrEqualTo(MAX_PACKAGE_CLASS_COUNT));
  }

  @Test
  void clientPackageHoldsOnlyPublicTypes() {
    classes()
        .that()
        .resideInAPackage(CLIENT_API)
        .and()
        .areTopLevelClasses()
        .should()
        .bePublic()
        .check(CLASSES);
  }

  private static String getTopLevelName(JavaClass type) {
    return type.getName().split("\\$", -1)[0];
  }
}
