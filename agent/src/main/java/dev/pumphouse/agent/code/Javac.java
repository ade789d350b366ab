package dev.pumphouse.agent.code;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.pumphouse.worker.function.ScriptClasses;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** The JDK's compiler on one class path, in memory. The jars stay open. Not thread-safe. */
final class Javac implements AutoCloseable {
  private static final List<String> OPTIONS =
      List.of(
          "-proc:none",
          "-implicit:none",
          "-Xlint:none",
          "-g",
          "-Xmaxerrs",
          "100000",
          "-XDstringConcat=inline",
          "-XDshould-stop.ifError=FLOW");
  private static final int MAX_ERRORS_SHOWN = 5;
  private static final int MAX_SCRIPT_CHARS = 1 << 20;

  /** {@link ScriptCompiler#isAvailable} must be true. */
  private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();

  private final StandardJavaFileManager fileManager;

  Javac(List<Path> classPath) throws IOException {
    fileManager = compiler.getStandardFileManager(null, Locale.ROOT, UTF_8);
    fileManager.setLocationFromPaths(StandardLocation.CLASS_PATH, classPath);
    fileManager.setLocationFromPaths(StandardLocation.SOURCE_PATH, List.of());
  }

  /**
   * Completes each script's future. One compiler call handles all the scripts, unless some have
   * errors.
   */
  void compileScripts(Map<String, CompletableFuture<byte[]>> scripts) {
    Map<ScriptSource, CompletableFuture<byte[]>> pending = new LinkedHashMap<>();
    scripts.forEach(
        (text, result) -> {
          if (text.length() <= MAX_SCRIPT_CHARS) {
            pending.put(new ScriptSource(text), result);
          } else {
            result.completeExceptionally(
                new ScriptException(
                    "the script has "
                        + text.length()
                        + " characters, and the limit is "
                        + MAX_SCRIPT_CHARS));
          }
        });
    while (!pending.isEmpty()) {
      try {
        compileRound(pending);
      } catch (RuntimeException | StackOverflowError crash) {
        // The exception does not identify the script, so each is compiled alone.
        if (pending.size() == 1) {
          pending
              .values()
              .forEach(
                  result ->
                      result.completeExceptionally(
                          new ScriptException("the compiler crashed on the script: " + crash)));
        } else {
          scripts.forEach(
              (text, result) -> compileScripts(result.isDone() ? Map.of() : Map.of(text, result)));
        }
        return;
      }
    }
  }

  /** Completes the futures of the scripts that have errors or, if none has, all the futures. */
  private void compileRound(Map<ScriptSource, CompletableFuture<byte[]>> pending) {
    DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
    InMemoryFileManager output = new InMemoryFileManager(fileManager);
    if (compiler
        .getTask(Writer.nullWriter(), output, diagnostics, OPTIONS, null, pending.keySet())
        .call()) {
      pending.forEach(
          (source, result) ->
              result.complete(ScriptClasses.pack(source.className, output.getClassFiles(source))));
      pending.clear();
      return;
    }
    Map<ScriptSource, List<String>> errors = new LinkedHashMap<>();
    String unattributedError = "no reason given";
    for (Diagnostic<? extends JavaFileObject> diagnostic : diagnostics.getDiagnostics()) {
      if (diagnostic.getKind() != Diagnostic.Kind.ERROR) {
        continue;
      }
      String message =
          diagnostic
              .getMessage(Locale.ROOT)
              .replaceAll("\\s*location: class Script_\\w+", "")
              .replaceAll("\\s+", " ");
      if (diagnostic.getSource() instanceof ScriptSource source) {
        errors
            .computeIfAbsent(source, unused -> new ArrayList<>())
            .add(source.describePosition(diagnostic.getPosition()) + ": " + message);
      } else {
        unattributedError = message;
      }
    }
    if (errors.isEmpty()) {
      throw new IllegalStateException(unattributedError);
    }
    errors.forEach(
        (source, found) ->
            requireNonNull(pending.remove(source))
                .completeExceptionally(
                    new ScriptException(
                        "the script does not compile: "
                            + String.join("; ", found.stream().limit(MAX_ERRORS_SHOWN).toList()))));
  }

  private static final class InMemoryFileManager
      extends ForwardingJavaFileManager<StandardJavaFileManager> {
    private final Map<FileObject, Map<String, ByteArrayOutputStream>> classFilesBySource =
        new HashMap<>();

    InMemoryFileManager(StandardJavaFileManager files) {
      super(files);
    }

    @Override
    public JavaFileObject getJavaFileForOutput(
        Location location, String className, JavaFileObject.Kind kind, FileObject source) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      classFilesBySource.computeIfAbsent(source, unused -> new HashMap<>()).put(className, bytes);
      return new SimpleJavaFileObject(URI.create("script:///class"), kind) {
        @Override
        public OutputStream openOutputStream() {
          return bytes;
        }
      };
    }

    Map<String, byte[]> getClassFiles(ScriptSource source) {
      return Maps.transformValues(
          classFilesBySource.getOrDefault(source, Map.of()), ByteArrayOutputStream::toByteArray);
    }
  }

  @Override
  public void close() {
    try {
      fileManager.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
