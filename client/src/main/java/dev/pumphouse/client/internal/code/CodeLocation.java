package dev.pumphouse.client.internal.code;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A class directory or a jar that the application loads code from.
 *
 * @param nestedName if not empty, the location is the jar or directory of this name in {@code file}
 * @param option the JVM option that lists it, such as "--module-path="; empty for the class path
 * @param fileName the name that its jar must have, for an automatic module; otherwise empty
 */
record CodeLocation(Path file, String nestedName, String option, String fileName) {
  static CodeLocation onClassPath(Path file, String nestedName) {
    return new CodeLocation(file, nestedName, "", "");
  }

  // On JDK 17 a record's generated equals retains its class loader, in a cache of method handles.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof CodeLocation location
        && listComponents().equals(location.listComponents());
  }

  @Override
  public int hashCode() {
    return listComponents().hashCode();
  }

  private List<Object> listComponents() {
    return List.of(file, nestedName, option, fileName);
  }
}
