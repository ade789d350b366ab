package libraries;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs one workload on one runner. Prints tab-separated lines: {@code result INPUT RESULT} for each
 * input, in order, and {@code seconds OPERATION TIME} for each phase.
 */
public final class Main {
  private static final int DOCUMENT_SAMPLE_INTERVAL = 12;
  private static final int CRUNCH_TASK_COUNT = 400;
  private static final long ROUNDS_PER_CRUNCH_TASK = 4000;
  private static final int COMPILATION_COUNT = 80;
  private static final int WORKBOOK_COUNT = 50;

  private Main() {}

  /** One call of {@link Runner#map}. A phase starts when the previous one has ended. */
  private record Phase(Operation operation, List<String> inputs) {}

  public static void main(String[] args) throws Exception {
    List<Phase> phases = listPhases(args[0], Integer.parseInt(args[2]), Path.of(args[3]));
    StringBuilder report = new StringBuilder();
    try (Runner runner = createRunner(args[1])) {
      for (Phase phase : phases) {
        long startNanos = System.nanoTime();
        List<String> results = runner.map(phase.operation(), phase.inputs());
        double seconds = (System.nanoTime() - startNanos) / 1e9;
        for (int index = 0; index < results.size(); index++) {
          String inputName = phase.inputs().get(index).replace(args[3] + "/", "");
          report.append("result\t" + inputName + "\t" + results.get(index) + "\n");
        }
        report.append("seconds\t" + phase.operation() + "\t" + seconds + "\n");
      }
    }
    System.out.print(report);
  }

  private static Runner createRunner(String name) throws Exception {
    return switch (name) {
      case "reused", "release" -> PumphouseRunner.reusingWorkers();
      case "fresh" -> PumphouseRunner.withDefaults();
      case "threads" -> new ThreadPoolRunner();
      case "java" -> new JavaCommandRunner();
      case "pipes" -> new PipesRunner();
      default -> throw new IllegalArgumentException("unknown runner: " + name);
    };
  }

  private static List<Phase> listPhases(String workload, int sampleInterval, Path documentDirectory)
      throws IOException {
    List<String> documents = sampleInputs(listFiles(documentDirectory), sampleInterval);
    Phase parsing = new Phase(Operation.PARSE, documents);
    Phase crunching =
        new Phase(
            Operation.CRUNCH,
            listNumbers(CRUNCH_TASK_COUNT, sampleInterval).stream()
                .map(seed -> seed + " " + ROUNDS_PER_CRUNCH_TASK)
                .toList());
    long longTaskRounds =
        ROUNDS_PER_CRUNCH_TASK * CRUNCH_TASK_COUNT / Runner.SLOT_COUNT / sampleInterval;
    return switch (workload) {
      case "tika" -> List.of(parsing);
      case "tika-tenfold" ->
          List.of(
              new Phase(
                  Operation.PARSE,
                  Collections.nCopies(10, documents).stream().flatMap(List::stream).toList()));
      case "tika-sample" ->
          List.of(new Phase(Operation.PARSE, sampleInputs(documents, DOCUMENT_SAMPLE_INTERVAL)));
      case "crunch-many" -> List.of(crunching);
      case "crunch-long" -> List.of(new Phase(Operation.CRUNCH, List.of("0 " + longTaskRounds)));
      case "tika-then-crunch" -> List.of(parsing, crunching);
      case "javac" ->
          List.of(new Phase(Operation.COMPILE, listNumbers(COMPILATION_COUNT, sampleInterval)));
      case "poi" ->
          List.of(new Phase(Operation.WRITE_WORKBOOK, listNumbers(WORKBOOK_COUNT, sampleInterval)));
      default -> throw new IllegalArgumentException("unknown workload: " + workload);
    };
  }

  private static List<String> listFiles(Path directory) throws IOException {
    try (Stream<Path> paths = Files.walk(directory)) {
      return paths.filter(Files::isRegularFile).map(Path::toString).sorted().toList();
    }
  }

  private static List<String> listNumbers(int count, int sampleInterval) {
    return sampleInputs(
        IntStream.range(0, count).mapToObj(Integer::toString).toList(), sampleInterval);
  }

  private static List<String> sampleInputs(List<String> inputs, int interval) {
    return IntStream.iterate(0, index -> index < inputs.size(), index -> index + interval)
        .mapToObj(inputs::get)
        .toList();
  }
}
