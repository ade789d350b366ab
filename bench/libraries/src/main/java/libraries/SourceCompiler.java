package libraries;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** Compiles generated sources in memory, with javac's API. */
final class SourceCompiler {
  private static final int SOURCES_PER_COMPILATION = 10;
  private static final String SOURCE_TEMPLATE =
      """
      import java.util.*;
      import java.util.stream.*;

      public class Report%1$d {
        record Order(String customer, int quantity, long priceCents) {}

        enum Size { SMALL, MEDIUM, LARGE }

        static Size classifyOrder(Order order) {
          return switch (order.quantity() / %2$d) {
            case 0 -> Size.SMALL;
            case 1, 2 -> Size.MEDIUM;
            default -> Size.LARGE;
          };
        }

        static Map<Size, Long> sumPrices(List<Order> orders) {
          return orders.stream()
              .filter(order -> order.priceCents() > %1$d)
              .collect(Collectors.groupingBy(
                  Report%1$d::classifyOrder, TreeMap::new, Collectors.summingLong(Order::priceCents)));
        }

        static String formatOrders(List<Order> orders) {
          StringBuilder text = new StringBuilder();
          orders.sort(Comparator.comparing(Order::customer).thenComparingInt(Order::quantity));
          for (Order order : orders) {
            text.append(order.customer() + ": " + order.quantity() * order.priceCents());
          }
          return text.toString();
        }
      }
      """;

  private SourceCompiler() {}

  /** Returns the concatenated class files, in Base64. */
  static String compileSources(String seed) throws IOException {
    int firstNumber = Integer.parseInt(seed) * SOURCES_PER_COMPILATION;
    List<JavaFileObject> sources =
        IntStream.range(firstNumber, firstNumber + SOURCES_PER_COMPILATION)
            .mapToObj(SourceCompiler::generateSource)
            .toList();
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    ByteArrayOutputStream classFiles = new ByteArrayOutputStream();
    try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, UTF_8)) {
      files.setLocation(StandardLocation.CLASS_PATH, List.of());
      JavaFileManager inMemory = redirectOutput(files, classFiles);
      if (!compiler.getTask(null, inMemory, null, List.of("-proc:none"), null, sources).call()) {
        throw new AssertionError("the sources for seed " + seed + " do not compile");
      }
    }
    return Base64.getEncoder().encodeToString(classFiles.toByteArray());
  }

  private static JavaFileObject generateSource(int number) {
    URI uri = URI.create("memory:///Report" + number + ".java");
    return new SimpleJavaFileObject(uri, JavaFileObject.Kind.SOURCE) {
      @Override
      public CharSequence getCharContent(boolean ignoreEncodingErrors) {
        return SOURCE_TEMPLATE.formatted(number, 2 + number % 97);
      }
    };
  }

  private static JavaFileManager redirectOutput(JavaFileManager files, OutputStream output) {
    return new ForwardingJavaFileManager<>(files) {
      @Override
      public JavaFileObject getJavaFileForOutput(
          Location location, String className, JavaFileObject.Kind kind, FileObject sibling) {
        return new SimpleJavaFileObject(URI.create("memory:///" + className), kind) {
          @Override
          public OutputStream openOutputStream() {
            return output;
          }
        };
      }
    };
  }
}
