package dev.pumphouse.agent.tuning;

import dev.pumphouse.agent.process.ClassList;
import dev.pumphouse.common.util.FileOwnership;
import dev.pumphouse.proto.Definition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32;

/** What is known of one build of an application and its functions: one entry of the cache. */
final class CodeProfile {
  private static final int MAX_FUNCTION_COUNT = 256;
  private static final int MAX_FUNCTIONS_WITH_CLASS_LISTS = 16;
  private static final String KEY_REGEX = "[0-9a-f]{8}";

  private static final String INSTRUMENTATION_CLASS = "sun/instrument/InstrumentationImpl";

  /** An empty file with this suffix says that C1 is preferred. */
  private static final String C1_SUFFIX = ".c1";

  final Path entry;
  final ApplicationArchive archive;
  private final TuningCache cache;

  /** Its monitor is never held during I/O. */
  private final Map<String, FunctionProfile> functions = new LruMap<>(MAX_FUNCTION_COUNT);

  /** What is known of the workers that run one function. */
  final class FunctionProfile {
    final JitPolicy policy;
    final AtomicLong workerCount = new AtomicLong();

    /** The classes that both of the latest two recorded workers loaded. */
    final Path preloadClassList;

    private final Path latestClassList;
    private final Path c1Marker;

    private FunctionProfile(String key, boolean c1Preferred) {
      policy = new JitPolicy(c1Preferred);
      preloadClassList = entry.resolve(key + ".preload");
      latestClassList = entry.resolve(key + ".latest");
      c1Marker = entry.resolve(key + C1_SUFFIX);
    }

    synchronized void savePolicy() throws IOException {
      if (!policy.isC1Preferred()) {
        Files.deleteIfExists(c1Marker);
      } else if (Files.notExists(c1Marker)) {
        cache.ensureEntry(entry);
        Files.write(c1Marker, new byte[0]);
        TuningCache.deleteOldest(entry, KEY_REGEX + "\\.c1", MAX_FUNCTION_COUNT);
      }
    }

    /** {@code classList} is of a worker that preloaded nothing. */
    synchronized void recordClasses(Set<String> classList) throws IOException {
      Set<String> common = ClassList.readLines(latestClassList);
      if (common.isEmpty()) {
        common.addAll(classList);
      }
      common.removeIf(line -> !ClassList.isClassName(line) || !classList.contains(line));
      if (classList.contains(INSTRUMENTATION_CLASS)) {
        common.clear(); // A transformer that a task adds would miss the classes already loaded.
      }
      cache.ensureEntry(entry);
      ClassList.writeLines(latestClassList, classList);
      ClassList.writeLines(preloadClassList, common);
      TuningCache.deleteOldest(
          entry, KEY_REGEX + "\\.(latest|preload)", 2 * MAX_FUNCTIONS_WITH_CLASS_LISTS);
    }
  }

  CodeProfile(TuningCache cache, String key) throws IOException {
    this.cache = cache;
    entry = cache.getEntry(key);
    archive = new ApplicationArchive(cache, entry);
    if (Files.isDirectory(entry)) {
      for (Path marker : FileOwnership.listMatching(entry, KEY_REGEX + "\\.c1")) {
        String functionKey = marker.getFileName().toString().replace(C1_SUFFIX, "");
        functions.put(functionKey, new FunctionProfile(functionKey, /* c1Preferred= */ true));
      }
    }
  }

  /** Never blocks. A batch's function includes what it captured, and an object has only a name. */
  FunctionProfile getFunction(Definition definition) {
    CRC32 checksum = new CRC32();
    checksum.update(definition.getNameBytes().toByteArray());
    checksum.update(definition.getFunction().asReadOnlyByteBuffer());
    String key = HexFormat.of().toHexDigits((int) checksum.getValue());
    synchronized (functions) {
      return functions.computeIfAbsent(
          key, unused -> new FunctionProfile(key, /* c1Preferred= */ false));
    }
  }
}
