package dev.pumphouse.client.core.tasks;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.pumphouse.common.protocol.Capabilities;
import dev.pumphouse.common.protocol.TaskOutcomes;
import dev.pumphouse.proto.Cause;
import dev.pumphouse.proto.CommandSpec;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Failure;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.Options;
import dev.pumphouse.task.TaskFunction;
import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueException;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.function.FunctionEncoder;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A task to submit: code that many tasks may share, and one task's argument.
 *
 * @param function compared by identity, which avoids comparing its bytes for each task
 * @param rejection why the task must fail at once, if it must
 */
@SuppressWarnings("ArrayRecordComponent")
public record EncodedTask(
    Kind kind,
    byte[] function,
    String definitionName,
    ByteString argument,
    String taskName,
    @Nullable Failure rejection) {
  private static final byte[] NO_FUNCTION = {};

  /** Throws {@link IllegalArgumentException} if the code cannot be serialised. */
  public static EncodedTask ofJava(
      Object code, FunctionEncoder.FunctionKind functionKind, ValueTypes types) {
    return ofJava(() -> FunctionEncoder.encode(code, functionKind, types));
  }

  /** Returns a rejected task if {@code encoder} finds a value too large. */
  public static EncodedTask ofJava(Supplier<FunctionEncoder.Encoded> encoder) {
    try {
      FunctionEncoder.Encoded encoded = encoder.get();
      return new EncodedTask(
          Kind.KIND_JAVA,
          encoded.function(),
          encoded.name(),
          UnsafeByteOperations.unsafeWrap(encoded.argument()),
          "",
          null);
    } catch (ValueException.TooLarge e) {
      return new EncodedTask(Kind.KIND_JAVA, NO_FUNCTION, "task", ByteString.EMPTY, "", null)
          .toRejected(e);
    }
  }

  /** Encodes the function once, and returns the encoder of its inputs. */
  public static <T extends @Nullable Object> Function<T, EncodedTask> createInputEncoder(
      TaskFunction<T, ?> function, ValueTypes types) {
    FunctionEncoder.Encoded encoded = FunctionEncoder.encodeBound(function, types);
    EncodedTask template =
        new EncodedTask(
            Kind.KIND_JAVA, encoded.function(), encoded.name(), ByteString.EMPTY, "", null);
    return input -> {
      try {
        return template.withArgument(
            UnsafeByteOperations.unsafeWrap(ValueCodec.encodeInput(input, types)));
      } catch (ValueException e) {
        return template.toRejected(e);
      }
    };
  }

  public static EncodedTask ofScript(String source, String name) {
    return new EncodedTask(
            Kind.KIND_SCRIPT,
            FunctionEncoder.getScriptFunction(),
            "script",
            ByteString.EMPTY,
            name,
            null)
        .withArgument(ByteString.copyFromUtf8(source));
  }

  public static EncodedTask ofCommand(CommandSpec spec, String name) {
    return new EncodedTask(Kind.KIND_COMMAND, NO_FUNCTION, "command", ByteString.EMPTY, name, null)
        .withArgument(spec.toByteString());
  }

  private EncodedTask withArgument(ByteString newArgument) {
    return newArgument.size() > ValueCodec.MAX_BYTES
        ? toRejected(new ValueException.TooLarge("the task", newArgument.size()))
        : new EncodedTask(kind, function, definitionName, newArgument, taskName, null);
  }

  private EncodedTask toRejected(IllegalArgumentException reason) {
    return new EncodedTask(
        kind,
        function,
        definitionName,
        ByteString.EMPTY,
        taskName,
        TaskOutcomes.createFailure(Cause.CAUSE_INVALID, String.valueOf(reason.getMessage())));
  }

  /** {@code build} names the application's code, which a command does not run. */
  public Definition.Builder toDefinition(Options options, String build) {
    boolean debugged = options.getDebugPort() != 0 && kind != Kind.KIND_COMMAND;
    return Definition.newBuilder()
        .setKind(kind)
        .addAllRequiredCapabilities(Capabilities.listRequiredOfAgent(kind))
        .addAllRequiredCapabilities(debugged ? List.of(Capabilities.DEBUGGER) : List.of())
        .setBuild(kind == Kind.KIND_COMMAND ? "" : build)
        .setFunction(UnsafeByteOperations.unsafeWrap(function))
        .setName(definitionName)
        .setOptions(options);
  }

  /** Throws the rejection, for a hook or schedule, where there is no task to fail. */
  public EncodedTask orThrow() {
    if (rejection != null) {
      throw new IllegalArgumentException(rejection.getMessage());
    }
    return this;
  }
}
