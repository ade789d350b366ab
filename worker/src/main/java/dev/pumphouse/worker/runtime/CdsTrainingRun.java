package dev.pumphouse.worker.runtime;

import dev.pumphouse.task.Task;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.function.FunctionEncoder;
import dev.pumphouse.worker.function.JvmDefaults;
import dev.pumphouse.worker.pipe.Frame;
import dev.pumphouse.worker.pipe.FrameWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Simulates a worker's lifecycle, so that the agent can create a CDS archive of its classes. */
public final class CdsTrainingRun {
  private CdsTrainingRun() {}

  private record Sample(String name, List<Integer> numbers, Map<String, Path> paths)
      implements Serializable {}

  public static void main(String[] args) throws IOException {
    Sample sample =
        new Sample("a", new ArrayList<>(List.of(1)), new HashMap<>(Map.of("b", Path.of("c"))));
    Task<Object> task =
        runtime -> {
          runtime.progress(1, String.format("%d %s", 1, sample));
          System.out.println(
              sample.numbers().stream().map(String::valueOf).collect(Collectors.joining()));
          return List.of(sample, 1L, 1.0, true, new IllegalStateException());
        };
    System.setProperty(JvmDefaults.PROPERTY, "en-US en-US en-US -");
    FunctionEncoder.Encoded encoded =
        FunctionEncoder.encode(
            task,
            FunctionEncoder.FunctionKind.TASK,
            ValueTypes.of(ClassLoader.getSystemClassLoader()));
    try (PipedOutputStream agent = new PipedOutputStream()) {
      PipedInputStream in = new PipedInputStream(agent, 1 << 16);
      FrameWriter frames = new FrameWriter(agent);
      frames.write(new Frame(Frame.Type.SETUP, new long[] {1, 1, 0}, new byte[0], new byte[0]));
      frames.write(new Frame(Frame.Type.PLAIN_VALUES, 0, new byte[0]));
      frames.write(new Frame(Frame.Type.DEFINE, new long[] {1, 0}, encoded.function()));
      frames.write(new Frame(Frame.Type.RUN, new long[] {1, 1, 1, 1, 0}, encoded.argument()));
      frames.flush();
      WorkerMain.runWorker(in, OutputStream.nullOutputStream());
    }
  }
}
