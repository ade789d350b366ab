package dev.pumphouse.worker.function;

import dev.pumphouse.task.Task;
import dev.pumphouse.worker.PositionalNames;
import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueTypes;
import dev.pumphouse.worker.function.FunctionEncoder.Encoded;
import dev.pumphouse.worker.function.FunctionEncoder.FunctionKind;
import dev.pumphouse.worker.function.FunctionEncoder.Template;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Encodes the calls of one proxy, for {@link ProxyTarget}. Each method is a function that holds the
 * factory, so a call sends only its arguments.
 */
public final class ProxyEncoder {
  private static final AtomicLong LAST_PROXY_NUMBER = new AtomicLong();

  private final Class<?> type;
  private final ValueTypes types;
  private final byte[] boundValues;
  private final Map<Method, Template> templates = new ConcurrentHashMap<>();

  public ProxyEncoder(Class<?> type, Task<?> factory, ValueTypes types) {
    Encoded encoded = FunctionEncoder.encode(factory, FunctionKind.TASK, types);
    // The hash separates the proxies of an earlier client, whose numbers also start at 1.
    String stateKey =
        "pumphouse.proxy.%s.%s.%x"
            .formatted(
                type.getName(),
                LAST_PROXY_NUMBER.incrementAndGet(),
                Arrays.deepHashCode(new byte[][] {encoded.function(), encoded.argument()}));
    this.type = type;
    this.types = types;
    this.boundValues = ProxyTarget.encodeBoundValues(stateKey, encoded);
  }

  public Encoded encodeCall(Method method, @Nullable Object[] arguments) {
    Template template = templates.computeIfAbsent(method, this::createTemplate);
    byte[] argument =
        ValueCodec.encodeAll("the argument list of " + template.name, arguments, types);
    return new Encoded(template.getFunction(), argument, template.name);
  }

  private Template createTemplate(Method method) {
    return new Template(
        new FunctionHeader(
            FunctionKind.PROXY.name(),
            method.getDeclaringClass().getName(),
            method.getName(),
            TaskInvoker.getDescriptor(method),
            boundValues,
            /* capturingClass= */ "",
            PositionalNames.NO_CHECKSUM,
            /* defaults= */ ""),
        type.getSimpleName() + "." + method.getName());
  }
}
