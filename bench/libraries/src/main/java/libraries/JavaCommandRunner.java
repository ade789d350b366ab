package libraries;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;

/** Runs a plain {@code java} command, with no JVM options, for each input. */
final class JavaCommandRunner extends ThreadPoolRunner {
  static final String JAVA = Path.of(System.getProperty("java.home"), "bin", "java").toString();
  private static final int OPERATION_FAILED_EXIT_CODE = 3;

  @Override
  String computeResult(Operation operation, String input) throws IOException, InterruptedException {
    String classPath = System.getProperty("java.class.path");
    Process process =
        new ProcessBuilder(JAVA, "-cp", classPath, Command.class.getName(), operation.name(), input)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    return switch (process.waitFor()) {
      case 0 -> Runner.describeOutput(output);
      case OPERATION_FAILED_EXIT_CODE -> Runner.describeFailure(output);
      default -> throw new IOException("java exited with " + process.exitValue() + " on " + input);
    };
  }

  /** Prints the output of one operation, or the class name of its exception. */
  static final class Command {
    private Command() {}

    public static void main(String[] args) {
      PrintStream output = System.out;
      System.setOut(System.err); // Libraries may print too.
      try {
        output.writeBytes(Operation.valueOf(args[0]).apply(args[1]).getBytes(UTF_8));
      } catch (Exception e) {
        output.print(e.getClass().getName());
        System.exit(OPERATION_FAILED_EXIT_CODE);
      }
    }
  }
}
