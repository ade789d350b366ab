package dev.pumphouse.client.internal.session;

import com.google.protobuf.ByteString;
import dev.pumphouse.client.core.tasks.SessionLimits;
import dev.pumphouse.client.internal.telemetry.AttemptTracer;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.proto.CommandOutput;
import dev.pumphouse.proto.Options;
import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.task.Codec;
import dev.pumphouse.worker.ValueCodec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The values that a builder has collected. The builder documents each one. */
public final class SessionSettings {
  public final WorkerProfile.Builder profile = WorkerProfile.newBuilder().setPlainValues(true);
  public List<Codec> codecs = List.of();
  public Options defaultOptions = Options.getDefaultInstance();
  public @Nullable AttemptTracer tracer;
  public int maxWorkers;
  public int maxRetainedTasks = 200;
  public int channelCapacity = Integer.MAX_VALUE;
  public int maxPendingTasks = 2_000_000;
  public boolean explicitAcknowledgement;
  public String sessionName = "";
  public long sessionWaitMillis;
  public @Nullable Path dataDirectory;
  public final List<String> labels = new ArrayList<>();
  public @Nullable List<Path> classPath;
  public boolean inheritsJvmOptions = true;
  public final List<String> inheritedProperties = new ArrayList<>();
  public List<Address> addresses = List.of();
  public Duration connectTimeout = Duration.ofSeconds(10);

  final Function<CommandOutput, ?> commandResultFactory;

  /** {@code commandResultFactory} wraps a command's output in its public type. */
  public SessionSettings(Function<CommandOutput, ?> commandResultFactory) {
    this.commandResultFactory = commandResultFactory;
  }

  public void addCodec(Codec codec) {
    List<Codec> all = Stream.concat(codecs.stream(), Stream.of(codec)).toList();
    profile.setCodecs(ByteString.copyFrom(ValueCodec.encodeAll("the codec", all.toArray())));
    codecs = all;
  }

  SessionLimits toLimits() {
    long maxRetainedBytes = Runtime.getRuntime().maxMemory() / 8;
    return new SessionLimits(maxPendingTasks, channelCapacity, maxRetainedTasks, maxRetainedBytes);
  }
}
