package dev.pumphouse.it.fuzz;

import static com.google.common.base.Verify.verify;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.worker.pipe.Frame;
import dev.pumphouse.worker.pipe.FrameReader;
import dev.pumphouse.worker.pipe.FrameWriter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The frames on the pipe between an agent and a worker, to which a task's native code can write.
 */
public final class FrameFuzzer implements FuzzTarget {

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    new FrameFuzzer().checkInput(input);
  }

  @Override
  public List<byte[]> createSeeds() throws IOException {
    Frame ready = new Frame(Frame.Type.READY, new long[0]);
    Frame log = new Frame(Frame.Type.LOG, 1, "text".getBytes(UTF_8));
    Frame result =
        new Frame(Frame.Type.RESULT, new long[] {7, 0, 0, 0, 0, 3}, new byte[300], new byte[0]);
    return List.of(encodeFrames(List.of(log)), encodeFrames(List.of(ready, log, result)));
  }

  @Override
  public boolean checkInput(byte[] input) throws IOException {
    FrameReader reader = new FrameReader(new ByteArrayInputStream(input));
    List<Frame> frames = new ArrayList<>();
    try {
      while (true) {
        frames.addAll(reader.read());
      }
    } catch (EOFException | IllegalStateException endOrCorruptFrame) {
      byte[] encoded = encodeFrames(frames);
      verify(
          Arrays.equals(encoded, Arrays.copyOf(input, encoded.length)),
          "the frames encode to other bytes");
      return encoded.length == input.length;
    }
  }

  private static byte[] encodeFrames(List<Frame> frames) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    FrameWriter writer = new FrameWriter(bytes);
    for (Frame frame : frames) {
      writer.write(frame);
    }
    writer.flush();
    return bytes.toByteArray();
  }
}
