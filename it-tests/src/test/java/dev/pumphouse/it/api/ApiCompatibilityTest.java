package dev.pumphouse.it.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Resources;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Compares the public Java API with the last release's. CONTRIBUTING.md says how to update that.
 */
class ApiCompatibilityTest {
  public interface Original {
    List<String> list(int limit);
  }

  public interface WithDefaultMethod {
    List<String> list(int limit);

    default void close() {}
  }

  public interface WithAbstractMethod {
    List<String> list(int limit);

    void close();
  }

  public interface WithOtherElementType {
    List<Integer> list(int limit);
  }

  public interface WithWiderParameter {
    List<String> list(long limit);
  }

  public interface WithCheckedException {
    List<String> list(int limit) throws IOException;
  }

  public abstract static class AsClass {
    public abstract List<String> list(int limit);
  }

  @Test
  void everyIncompatibleChangeIsListedAsIntended() throws IOException {
    TreeSet<String> removedFacts = new TreeSet<>(readFacts("released-api.txt"));
    assertThat(removedFacts).contains("client.Pumphouse: close() returns void");

    removedFacts.removeAll(ApiSignatures.listFacts());

    assertThat(removedFacts)
        .as("released facts that no longer hold, against intended-changes.txt")
        .containsExactlyInAnyOrderElementsOf(readFacts("intended-changes.txt"));
  }

  static Stream<Class<?>> listIncompatibleTypes() {
    return Stream.of(
        WithAbstractMethod.class,
        WithOtherElementType.class,
        WithWiderParameter.class,
        WithCheckedException.class,
        AsClass.class);
  }

  @ParameterizedTest
  @MethodSource("listIncompatibleTypes")
  void incompatibleChangeRemovesAFact(Class<?> changed) {
    assertThat(describe(changed).containsAll(describe(Original.class))).isFalse();
  }

  @Test
  void compatibleChangeRemovesNoFact() {
    assertThat(describe(WithDefaultMethod.class)).containsAll(describe(Original.class));
  }

  private static List<String> describe(Class<?> type) {
    List<String> facts = new ArrayList<>();
    ApiSignatures.describeType(type, facts::add);
    return facts;
  }

  private static List<String> readFacts(String name) throws IOException {
    return Resources.readLines(Resources.getResource(ApiSignatures.class, name), UTF_8).stream()
        .filter(line -> !line.isBlank() && !line.startsWith("#"))
        .toList();
  }
}
