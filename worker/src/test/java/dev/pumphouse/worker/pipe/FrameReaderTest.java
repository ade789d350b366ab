package dev.pumphouse.worker.pipe;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FrameReaderTest {
  @ParameterizedTest
  @ValueSource(ints = {0, 8 << 20, (8 << 20) + 1})
  void partIsReadWholeWhetherOrNotItsArrayGrows(int length) throws IOException {
    byte[] part = new byte[length];
    new Random(1).nextBytes(part);
    ByteArrayOutputStream pipe = new ByteArrayOutputStream();
    FrameWriter writer = new FrameWriter(pipe);
    writer.write(new Frame(Frame.Type.OUTPUT, 1, part, new byte[] {7}));
    writer.flush();

    Frame frame = new FrameReader(new ByteArrayInputStream(pipe.toByteArray())).read().get(0);

    assertThat(Arrays.mismatch(frame.getPart(0), part)).as("first differing index").isEqualTo(-1);
    assertThat(frame.getPart(1)).containsExactly(7);
  }
}
