package dev.pumphouse.it;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.codeUnits;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.domain.JavaFieldAccess;
import com.tngtech.archunit.core.domain.JavaMethodCall;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.Location;
import com.tngtech.archunit.core.importer.Locations;
import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.coordinator.core.state.Agent;
import dev.pumphouse.coordinator.core.state.ClusterState;
import dev.pumphouse.coordinator.core.state.NotStored;
import dev.pumphouse.coordinator.core.state.Session;
import dev.pumphouse.coordinator.core.state.Snapshot;
import dev.pumphouse.coordinator.core.state.SnapshotReader;
import dev.pumphouse.coordinator.core.state.Transaction;
import dev.pumphouse.proto.Commit;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The coordinator's stored state changes only by applying a journal record. Any other write would
 * be lost in a restart.
 *
 * <p>A writer is a method that modifies stored state, or that calls a writer other than an entry
 * point. Every writer except the entry points must be in the state package.
 */
class StoredStateRuleTest {
  private static final String STATE_PACKAGE = ClusterState.class.getPackageName();

  /** The methods that apply a change which is, or is about to be, in the journal. */
  private static final Set<String> ENTRY_POINTS =
      Set.of(
          Transaction.class.getName() + ".write",
          Transaction.class.getName() + ".writeEnded",
          Transaction.class.getName() + ".writeControlCall",
          CoordinatorCore.class.getName() + ".restoreCommit");

  private static final Pattern MUTATING_COLLECTION_METHOD =
      Pattern.compile("(add|put|remove|poll|offer|retain|replace|compute).*|clear|merge|set|sort");

  @Test
  void onlyTheApplyPathWritesStoredState() {
    checkWriters(importCoordinator(), ENTRY_POINTS);
  }

  @Test
  void ruleReportsFieldWritesAndMutatingCallsButNotUnstoredFields() {
    assertThatThrownBy(() -> checkWriters(importCoordinator(Violations.class), ENTRY_POINTS))
        .isInstanceOf(AssertionError.class)
        .hasMessageContainingAll(
            "(4 times)",
            "writeField(",
            "writeInheritedFieldInLambda(",
            "callWriter(",
            "referenceWriter(");
  }

  @Test
  void ruleFollowsCallsOutOfTheStatePackage() {
    assertThatThrownBy(() -> checkWriters(importCoordinator(), Set.of()))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("TaskLifecycle.submitTasks(");
  }

  /** Is analyzed, and never run. */
  static final class Violations {
    private Violations() {}

    static void writeField(Agent agent) {
      agent.draining = true;
    }

    static Runnable writeInheritedFieldInLambda(Session session) {
      return () -> session.nextNumber++;
    }

    static void callWriter(SnapshotReader reader) {
      reader.readCommit(Commit.getDefaultInstance());
    }

    static Consumer<Commit> referenceWriter(SnapshotReader reader) {
      return reader::readCommit;
    }

    static void writeUnstoredField(Agent agent) {
      agent.placementAttachment = null;
    }
  }

  private static JavaClasses importCoordinator(Class<?>... extraClasses) {
    Set<Location> locations = new HashSet<>();
    locations.add(
        Location.of(Path.of("../coordinator/target/classes").toAbsolutePath().normalize()));
    Stream.of(extraClasses).map(Locations::ofClass).forEach(locations::addAll);
    return new ClassFileImporter().importLocations(locations);
  }

  private static void checkWriters(JavaClasses classes, Set<String> entryPoints) {
    Queue<JavaCodeUnit> unvisited = new ArrayDeque<>();
    classes.stream()
        .flatMap(type -> type.getCodeUnits().stream())
        .filter(StoredStateRuleTest::modifiesStoredState)
        .forEach(unvisited::add);
    Set<JavaCodeUnit> writers = new HashSet<>();
    for (JavaCodeUnit unit = unvisited.poll(); unit != null; unit = unvisited.poll()) {
      boolean isEntryPoint = entryPoints.contains(unit.getOwner().getName() + "." + unit.getName());
      boolean initializesNewObject = unit.isConstructor() && holdsStoredState(unit.getOwner());
      if (!isEntryPoint && !initializesNewObject && writers.add(unit)) {
        unit.getAccessesToSelf().stream().map(JavaAccess::getOrigin).forEach(unvisited::add);
      }
    }
    codeUnits()
        .that(describe("write stored state", (JavaCodeUnit unit) -> writers.contains(unit)))
        .should()
        .beDeclaredInClassesThat()
        .resideInAPackage(STATE_PACKAGE)
        .check(classes);
  }

  private static boolean modifiesStoredState(JavaCodeUnit unit) {
    boolean inStoredClass = holdsStoredState(unit.getOwner());
    // ArchUnit cannot see a write to an array element, but a void method has no other purpose.
    if (inStoredClass && unit.isMethod() && unit.getRawReturnType().isEquivalentTo(void.class)) {
      return true;
    }
    // ArchUnit cannot see the receiver of a call either, so other classes may not even read a
    // stored collection's field.
    boolean mayModifyCollection =
        !inStoredClass
            || unit.getMethodCallsFromSelf().stream().anyMatch(StoredStateRuleTest::isMutatingCall);
    for (JavaFieldAccess access : unit.getFieldAccesses()) {
      JavaField field = access.getTarget().resolveMember().orElse(null);
      if (field != null
          && holdsStoredState(field.getOwner())
          && !field.isAnnotatedWith(NotStored.class)
          && (access.getAccessType() == JavaFieldAccess.AccessType.SET
              || (mayModifyCollection && isCollection(field.getRawType())))) {
        return true;
      }
    }
    return false;
  }

  /** True for the classes of the state package, except those that read or write the journal. */
  private static boolean holdsStoredState(JavaClass type) {
    String topLevelName = type.getName().replaceFirst("\\$.*", "");
    return type.getPackageName().equals(STATE_PACKAGE)
        && Stream.of(Transaction.class, Snapshot.class, SnapshotReader.class)
            .noneMatch(journalClass -> journalClass.getName().equals(topLevelName));
  }

  private static boolean isMutatingCall(JavaMethodCall call) {
    return isCollection(call.getTargetOwner())
        && MUTATING_COLLECTION_METHOD.matcher(call.getName()).matches();
  }

  private static boolean isCollection(JavaClass type) {
    return type.isAssignableTo(Collection.class) || type.isAssignableTo(Map.class);
  }
}
