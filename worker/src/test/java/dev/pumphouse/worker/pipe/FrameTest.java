package dev.pumphouse.worker.pipe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.worker.attempt.FailureInfo;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FrameTest {
  private static byte[] encodeFrames(List<Frame> frames) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    FrameWriter writer = new FrameWriter(bytes);
    for (Frame frame : frames) {
      writer.write(frame);
    }
    writer.flush();
    return bytes.toByteArray();
  }

  private static Frame generateFrame(Random random) {
    byte[][] parts = new byte[random.nextInt(6)][];
    for (int i = 0; i < parts.length; i++) {
      parts[i] = new byte[random.nextInt(random.nextInt(50) == 0 ? 200_000 : 20)];
      random.nextBytes(parts[i]);
    }
    Frame.Type[] types = Frame.Type.values();
    return new Frame(
        types[random.nextInt(types.length)], random.longs(random.nextInt(5)).toArray(), parts);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 100, 1 << 20})
  void framesRoundTripForAnyReadSize(int maxBytesPerRead) throws IOException {
    Random random = new Random(maxBytesPerRead);
    List<Frame> sent = Stream.generate(() -> generateFrame(random)).limit(300).toList();
    FrameReader reader =
        new FrameReader(
            new ByteArrayInputStream(encodeFrames(sent)) {
              @Override
              public synchronized int read(byte[] buffer, int offset, int length) {
                return super.read(
                    buffer, offset, Math.min(length, 1 + random.nextInt(maxBytesPerRead)));
              }
            });

    List<Frame> received = new ArrayList<>();
    while (received.size() < sent.size()) {
      received.addAll(reader.read());
    }

    for (int i = 0; i < sent.size(); i++) {
      assertThat(received.get(i).type()).isEqualTo(sent.get(i).type());
      assertThat(received.get(i).numbers()).isEqualTo(sent.get(i).numbers());
      assertThat(Arrays.deepEquals(received.get(i).parts(), sent.get(i).parts())).isTrue();
    }
    assertThatThrownBy(reader::read).isInstanceOf(EOFException.class);
  }

  @Test
  void completeFramesAreDeliveredBeforeATruncatedFrame() throws IOException {
    Frame frame = new Frame(Frame.Type.LOG, 1, new byte[10]);
    byte[] three = encodeFrames(List.of(frame, frame, frame));
    FrameReader reader = new FrameReader(new ByteArrayInputStream(three, 0, three.length - 1));

    assertThat(reader.read()).hasSize(2);
    assertThatThrownBy(reader::read).isInstanceOf(EOFException.class);
  }

  @Test
  void failureFollowsTheOtherParts() {
    Frame result = new Frame(Frame.Type.RESULT, 1, new byte[] {7});
    FailureInfo failureInfo = new FailureInfo("Type", "mensaje ñ", "stack");

    assertThat(result.getFailure()).isNull();
    assertThat(result.withFailure(failureInfo).getFailure()).isEqualTo(failureInfo);
    assertThat(result.withFailure(failureInfo).getPart(0)).isEqualTo(new byte[] {7});
  }
}
