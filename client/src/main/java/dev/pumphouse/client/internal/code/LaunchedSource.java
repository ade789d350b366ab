package dev.pumphouse.client.internal.code;

import static java.util.Objects.requireNonNull;

import com.sun.source.tree.ExpressionTree;
import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/**
 * A program started as "java Main.java" has its classes only in memory, so they are compiled again.
 */
final class LaunchedSource {
  private LaunchedSource() {}

  /** Returns the directory of the compiled classes, if this JVM was started from a source file. */
  static Optional<Path> compile(Path temporaryDirectory, List<String> jvmArguments)
      throws IOException {
    String sourceFile = System.getProperty("jdk.launcher.sourcefile");
    if (sourceFile == null) {
      return Optional.empty();
    }
    Path file = Path.of(sourceFile).toAbsolutePath();
    String text = new String(Files.readAllBytes(file), Charset.defaultCharset());
    JavaFileObject source =
        new SimpleJavaFileObject(file.toUri(), JavaFileObject.Kind.SOURCE) {
          @Override
          public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return text.startsWith("#!") ? "//" + text : text;
          }

          @Override
          public boolean isNameCompatible(String simpleName, JavaFileObject.Kind kind) {
            return !simpleName.equals("module-info") && !simpleName.equals("package-info");
          }
        };
    Path classes = Files.createDirectory(temporaryDirectory.resolve("launched"));
    StringWriter errors = new StringWriter();
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    List<String> options =
        new ArrayList<>(
            List.of(
                "-proc:none",
                "-d",
                classes.toString(),
                "-sourcepath",
                findSourceRoot(compiler, source, file).toString()));
    if (jvmArguments.contains("--enable-preview")) {
      options.addAll(
          List.of("--enable-preview", "-source", Integer.toString(Runtime.version().feature())));
    }
    jvmArguments.stream()
        .filter(argument -> argument.matches("--(add-modules|add-exports|module-path)=.*"))
        .filter(argument -> !argument.endsWith("=ALL-DEFAULT"))
        .forEach(options::add);
    if (!compiler.getTask(errors, null, null, options, null, List.of(source)).call()) {
      throw new IOException(file + " cannot be compiled again for the workers: " + errors);
    }
    return Optional.of(classes);
  }

  /**
   * Returns the directory in which the launcher of JDK 22 and later finds the other source files:
   * the one above the directories of the package of {@code file}.
   */
  private static Path findSourceRoot(JavaCompiler compiler, JavaFileObject source, Path file)
      throws IOException {
    JavacTask parser =
        (JavacTask)
            compiler.getTask(
                new StringWriter(), null, null, List.of("-proc:none"), null, List.of(source));
    ExpressionTree packageName = parser.parse().iterator().next().getPackageName();
    Path directory = requireNonNull(file.normalize().getParent());
    if (packageName == null) {
      return directory;
    }
    Path packagePath = Path.of("", packageName.toString().split("\\.", -1));
    return directory.endsWith(packagePath)
        ? directory.resolve("../".repeat(packagePath.getNameCount())).normalize()
        : directory;
  }
}
