package dev.pumphouse.agent.code;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.pumphouse.common.util.Sha256;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.WorkerProfile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Compiles scripts on one thread, and caches them by content. A compiler call costs far more than a
 * script in it, so each call takes all the scripts that arrived during the previous call.
 */
public final class ScriptCompiler implements AutoCloseable {
  public static final String NO_COMPILER_MESSAGE =
      "scripts need a JDK, and the agent's Java runtime has no compiler (the module jdk.compiler)";

  private static final long CACHE_BYTES = 64 << 20;
  private static final int MAX_SCRIPTS_PER_CALL = 500;
  private static final long JAVAC_IDLE_TIMEOUT_SECONDS = 60;

  /** Creates the worker's jar and the code cache's directory again, if they have been deleted. */
  @FunctionalInterface
  public interface FileRestorer {
    void restoreFiles() throws IOException;
  }

  private record Request(WorkerProfile profile, String script, CompletableFuture<byte[]> result) {}

  /** Uploaded jars never change, but the stamps of the host's own files may. */
  private record ClassPathVersion(List<Path> path, List<Optional<CodeCache.FileStamp>> stamps) {}

  private record CacheKey(String classPathHash, String script) {}

  private final Path workerJar;
  private final CodeCache codeCache;
  private final BlockingQueue<Request> requests = new LinkedBlockingQueue<>();
  private final List<Request> deferredRequests = new ArrayList<>();
  private final AtomicLong batchCount = new AtomicLong();
  private final FileRestorer fileRestorer;
  private final Thread thread;

  public ScriptCompiler(Path workerJar, CodeCache codeCache, FileRestorer fileRestorer) {
    this.workerJar = workerJar;
    this.codeCache = codeCache;
    this.fileRestorer = fileRestorer;
    // Started now, since a task may later have exhausted the thread limit.
    thread = Threads.start("compiler", this::awaitFirstScript);
  }

  public static boolean isAvailable() {
    return ModuleLayer.boot().findModule("jdk.compiler").isPresent();
  }

  /** Fails with a {@link ScriptException}, or with the error from resolving the class path. */
  public synchronized CompletableFuture<byte[]> compileScript(
      WorkerProfile profile, String script) {
    CompletableFuture<byte[]> result = enqueueScript(profile, script);
    flushScripts();
    return result;
  }

  /** Like {@link #compileScript}, but the compilation starts only at {@link #flushScripts}. */
  public synchronized CompletableFuture<byte[]> enqueueScript(
      WorkerProfile profile, String script) {
    Request request = new Request(profile, script, new CompletableFuture<>());
    deferredRequests.add(request);
    return request.result();
  }

  /** Submits the enqueued scripts together, so that they share compiler calls. */
  public synchronized void flushScripts() {
    requests.addAll(deferredRequests);
    deferredRequests.clear();
  }

  /** Under the same lock as {@link #flushScripts}, so that a flush is never taken half done. */
  private synchronized List<Request> takeBatch(Request first) {
    List<Request> batch = new ArrayList<>(List.of(first));
    requests.drainTo(batch, MAX_SCRIPTS_PER_CALL - 1);
    return batch;
  }

  /** How many batches the compiler has been given. */
  long getBatchCount() {
    return batchCount.get();
  }

  @Override
  public synchronized void close() {
    thread.interrupt();
  }

  /** Most agents never see a script, and so never load the classes of {@link CompileLoop}. */
  private void awaitFirstScript() {
    try {
      Request first = requests.take();
      new CompileLoop().compileFrom(first);
    } catch (InterruptedException closing) {
      // The agent is closing.
    }
  }

  private final class CompileLoop {
    private final Cache<CacheKey, byte[]> cache =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(CACHE_BYTES)
            .<CacheKey, byte[]>weigher((key, classes) -> key.script().length() + classes.length)
            .build();
    private @Nullable Javac javac;
    private String javacClassPathHash = "";

    void compileFrom(Request initial) throws InterruptedException {
      try {
        for (Request first = initial; ; first = takeRequest()) {
          takeBatch(first).stream()
              .collect(
                  Collectors.groupingBy(
                      Request::profile, IdentityHashMap::new, Collectors.toList()))
              .forEach(this::compileBatch);
        }
      } finally {
        closeJavac();
      }
    }

    private Request takeRequest() throws InterruptedException {
      Request request = requests.poll(JAVAC_IDLE_TIMEOUT_SECONDS, SECONDS);
      if (request != null) {
        return request;
      }
      closeJavac();
      return requests.take();
    }

    private void compileBatch(WorkerProfile profile, List<Request> batch) {
      try {
        fileRestorer.restoreFiles();
        List<Path> classPath = new ArrayList<>(List.of(workerJar));
        classPath.addAll(codeCache.resolveClassPath(profile));
        String classPathHash =
            Sha256.computeHex(
                new ClassPathVersion(classPath, CodeCache.readStamps(classPath))
                    .toString()
                    .getBytes(UTF_8));
        Map<String, CompletableFuture<byte[]>> results = new LinkedHashMap<>();
        Map<String, CompletableFuture<byte[]>> missing = new LinkedHashMap<>();
        for (Request request : batch) {
          byte[] cached = cache.getIfPresent(new CacheKey(classPathHash, request.script()));
          results.put(
              request.script(),
              cached != null
                  ? CompletableFuture.completedFuture(cached)
                  : missing.computeIfAbsent(request.script(), unused -> new CompletableFuture<>()));
        }
        if (!missing.isEmpty()) {
          batchCount.incrementAndGet();
          getOrOpenJavac(classPathHash, classPath).compileScripts(missing);
        }
        for (Request request : batch) {
          try {
            byte[] classFiles = requireNonNull(results.get(request.script())).join();
            cache.put(new CacheKey(classPathHash, request.script()), classFiles);
            request.result().complete(classFiles);
          } catch (CompletionException e) {
            request.result().completeExceptionally(requireNonNull(e.getCause()));
          }
        }
      } catch (IOException | RuntimeException | Error e) {
        batch.forEach(request -> request.result().completeExceptionally(e));
      }
    }

    private Javac getOrOpenJavac(String classPathHash, List<Path> classPath) throws IOException {
      if (!isAvailable()) {
        throw new ScriptException(NO_COMPILER_MESSAGE); // Javac itself could not even be loaded.
      }
      if (javac == null || !javacClassPathHash.equals(classPathHash)) {
        closeJavac();
        javac = new Javac(classPath);
        javacClassPathHash = classPathHash;
      }
      return javac;
    }

    private void closeJavac() {
      if (javac != null) {
        javac.close();
        javac = null;
      }
    }
  }
}
