package dev.pumphouse.agent.code;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.task.Task;
import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.attempt.Attempt;
import dev.pumphouse.worker.attempt.AttemptHost;
import dev.pumphouse.worker.function.TaskInvoker;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.URISyntaxException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ScriptCompilerTest {
  private static final WorkerProfile PROFILE = WorkerProfile.getDefaultInstance();
  private static final ClassLoader LOADER = ScriptCompilerTest.class.getClassLoader();
  private static final ValueTypes TYPES = ValueTypes.of(LOADER);
  private static ScriptCompiler compiler;

  @BeforeAll
  static void createCompiler(@TempDir Path directory) throws IOException, URISyntaxException {
    Path taskApi = Path.of(Task.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    compiler = new ScriptCompiler(taskApi, new CodeCache(directory, (name, file) -> {}), () -> {});
  }

  @AfterAll
  static void closeCompiler() {
    compiler.close();
  }

  private static Attempt.Result runScript(CompletableFuture<byte[]> classes) {
    AttemptHost noOpHost =
        (AttemptHost)
            Proxy.newProxyInstance(
                LOADER, new Class<?>[] {AttemptHost.class}, (host, method, args) -> null);
    return new Attempt(
            noOpHost,
            1,
            1,
            1,
            1,
            new TaskInvoker(new byte[0], TYPES),
            classes.join(),
            new byte[0],
            TYPES)
        .run();
  }

  private static Object getResult(CompletableFuture<byte[]> classes) {
    return ValueCodec.decode("the result", ByteBuffer.wrap(runScript(classes).value()), LOADER);
  }

  private static String getErrorMessage(CompletableFuture<byte[]> classes) {
    return catchThrowable(classes::join).getCause().getMessage();
  }

  static Stream<Arguments> listInvalidScripts() {
    return Stream.of(
        Arguments.of("int x = ;", "line 1, column 9"),
        Arguments.of("\uFEFFint x = ;", "line 1, column 9"),
        Arguments.of("int a;\r\nint b;\r\n\tnope();", "line 3, column 2"),
        Arguments.of("var ñ = \"😀\"; nope();", "line 1, column 14"),
        Arguments.of("import java.util.*; nope();", "line 1, column 21"),
        Arguments.of("// note\nimport java.util.Nope;\nreturn 1;", "line 2, column 17"),
        Arguments.of("/* import a.B; */\nimport java.util.*;\n\n  nope();", "line 4, column 3"),
        Arguments.of("if (true) {\nreturn 1;", "line 2, column 10"));
  }

  @ParameterizedTest
  @MethodSource("listInvalidScripts")
  void errorGivesTheScriptsOwnPosition(String script, String position) {
    assertThat(getErrorMessage(compiler.compileScript(PROFILE, script)))
        .contains(position + ":")
        .doesNotContain("Script_");
  }

  @Test
  void stackTraceGivesTheScriptsOwnLine() {
    String script = "import java.io.*;\n\nthrow new EOFException();";

    assertThat(runScript(compiler.compileScript(PROFILE, script)).failure().stack())
        .contains(".java:3)");
  }

  @Test
  void returnIsOptionalAndLocalClassesWork() {
    assertThat(getResult(compiler.compileScript(PROFILE, "int important = 1; // no line end")))
        .isNull();
    assertThat(
            getResult(compiler.compileScript(PROFILE, "record P(int x) {} return new P(3).x();")))
        .isEqualTo(3);
  }

  @Test
  void scriptsFlushedTogetherShareABatchThatInvalidOnesDoNotFail() {
    long before = compiler.getBatchCount();
    List<CompletableFuture<byte[]>> valid = new ArrayList<>();
    List<CompletableFuture<byte[]>> invalid = new ArrayList<>();
    for (String invalidScript :
        List.of("int x = ;", "nope();", "int x; return x;", "/* open", "}", " ".repeat(2 << 20))) {
      valid.add(compiler.enqueueScript(PROFILE, "return " + valid.size() + ";"));
      invalid.add(compiler.enqueueScript(PROFILE, invalidScript));
    }

    compiler.flushScripts();

    assertThat(valid.stream().map(ScriptCompilerTest::getResult)).containsExactly(0, 1, 2, 3, 4, 5);
    assertThat(invalid.stream().map(ScriptCompilerTest::getErrorMessage))
        .allMatch(error -> error.startsWith("the script"));
    assertThat(compiler.getBatchCount()).isEqualTo(before + 1);
  }

  @Test
  void scriptThatCrashesTheCompilerFailsAlone() {
    CompletableFuture<byte[]> deep =
        compiler.enqueueScript(
            PROFILE, "return " + "(".repeat(100_000) + "1" + ")".repeat(100_000) + ";");
    CompletableFuture<byte[]> neighbour = compiler.compileScript(PROFILE, "return \"fine\";");

    assertThat(getErrorMessage(deep)).contains("the compiler crashed");
    assertThat(getResult(neighbour)).isEqualTo("fine");
  }

  @Test
  void sameScriptIsCompiledOnce() {
    byte[] first = compiler.compileScript(PROFILE, "return \"again\";").join();

    assertThat(compiler.compileScript(PROFILE, "return \"again\";").join()).isSameAs(first);
  }
}
