package libraries;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** A fixed thread pool. In a subclass, each thread delegates its input to another process. */
class ThreadPoolRunner implements Runner {
  private final ExecutorService pool = Executors.newFixedThreadPool(SLOT_COUNT);

  @Override
  public final List<String> map(Operation operation, List<String> inputs)
      throws InterruptedException, ExecutionException {
    List<Future<String>> futures =
        inputs.stream().map(input -> pool.submit(() -> computeResult(operation, input))).toList();
    List<String> results = new ArrayList<>();
    for (Future<String> future : futures) {
      results.add(future.get());
    }
    return results;
  }

  /** Throws only if the runner itself fails, which aborts the run. */
  String computeResult(Operation operation, String input) throws Exception {
    try {
      return Runner.describeOutput(operation.apply(input));
    } catch (Exception e) {
      return Runner.describeFailure(e.getClass().getName());
    }
  }

  @Override
  public void close() throws IOException {
    pool.shutdownNow();
  }
}
