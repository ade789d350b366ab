package dev.pumphouse.client.internal.code;

import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReference;
import java.lang.module.ResolvedModule;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Lists the application's code that is not on its class path: modules, patches and boot classes.
 */
final class ModulePaths {
  private static final Pattern PATH_OPTION =
      Pattern.compile("(--patch-module=[^=]+=|-Xbootclasspath/a:)(.+)");

  private ModulePaths() {}

  /** The modules that this JVM has resolved from files, and so not from its run-time image. */
  static List<ModuleReference> listFileModules() {
    return ModuleLayer.boot().configuration().modules().stream()
        .map(ResolvedModule::reference)
        .filter(module -> module.location().map(URI::getScheme).orElse("").equals("file"))
        .sorted(Comparator.comparing(module -> module.descriptor().name()))
        .toList();
  }

  /** {@code jvmArguments} are the options that this JVM was started with. */
  static List<CodeLocation> listLocations(List<ModuleReference> modules, List<String> jvmArguments)
      throws IOException {
    List<CodeLocation> locations = new ArrayList<>();
    // Patches come first, for the script compiler, which puts all locations on one class path.
    for (String argument : jvmArguments) {
      Matcher option = PATH_OPTION.matcher(argument);
      if (option.matches()) {
        for (Path path : ClassPaths.splitPaths(option.group(2))) {
          if (Files.exists(path)) {
            locations.add(new CodeLocation(path.toRealPath(), "", option.group(1), ""));
          }
        }
      }
    }
    for (ModuleReference module : modules) {
      ModuleDescriptor descriptor = module.descriptor();
      boolean upgrade = ModuleFinder.ofSystem().find(descriptor.name()).isPresent();
      Path file = Path.of(module.location().orElseThrow());
      locations.add(
          new CodeLocation(
              file.toRealPath(),
              "",
              upgrade ? "--upgrade-module-path=" : "--module-path=",
              descriptor.isAutomatic() ? file.getFileName().toString() : ""));
    }
    return locations;
  }
}
