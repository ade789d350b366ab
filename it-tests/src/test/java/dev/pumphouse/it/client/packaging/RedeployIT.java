package dev.pumphouse.it.client.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.client.Pumphouse;
import dev.pumphouse.client.PumphouseBuilder;
import dev.pumphouse.it.support.ClassPaths;
import dev.pumphouse.it.support.ClusterMode;
import dev.pumphouse.it.support.Program;
import java.io.File;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RedeployIT {
  @TempDir Path directory;

  /** A web application, which has its own copy of the client. */
  public static final class Application implements Consumer<String> {
    @Override
    public void accept(String ticket) {
      PumphouseBuilder builder =
          Pumphouse.builder()
              .classPath(
                  List.of(
                      ClassPaths.getCodeLocation(Application.class),
                      ClassPaths.getCodeLocation(Pumphouse.class)));
      try (Pumphouse house = builder.connect(Path.of(ticket))) {
        house.registerHandler("double", Integer.class, n -> 2 * n);
        System.out.println(
            house
                .map(List.of(1, 2), (runtime, n) -> runtime.call(Integer.class, "double", n))
                .results());
        System.out.println(
            house.submit(runtime -> List.of("result")).future().thenApply(List::size).join());
      }
    }
  }

  /** Runs {@link Application} in a new class loader, on a thread that outlives the loader. */
  static final class Container {
    private Container() {}

    public static void main(String[] arguments) throws Exception {
      Set<Thread> threadsBefore = Thread.getAllStackTraces().keySet();
      Reference<ClassLoader> loader = runApplication(arguments[0]);
      for (Thread thread : Thread.getAllStackTraces().keySet()) {
        if (!threadsBefore.contains(thread)) {
          thread.join(30_000);
          if (thread.isAlive()) {
            throw new AssertionError(thread + " has outlived the client");
          }
        }
      }
      for (int gcCount = 0; !loader.refersTo(null); gcCount++) {
        if (gcCount == 20) {
          throw new AssertionError("the application's class loader is still reachable");
        }
        System.gc();
        Thread.sleep(50);
      }
    }

    @SuppressWarnings("unchecked") // Application implements this type.
    private static Reference<ClassLoader> runApplication(String ticket) throws Exception {
      List<URL> urls = new ArrayList<>();
      for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
        urls.add(Path.of(entry).toUri().toURL());
      }
      try (URLClassLoader loader =
          new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
        Thread.currentThread().setContextClassLoader(loader);
        ((Consumer<String>)
                loader.loadClass(Application.class.getName()).getConstructor().newInstance())
            .accept(ticket);
        return new WeakReference<>(loader);
      } finally {
        Thread.currentThread().setContextClassLoader(ClassLoader.getSystemClassLoader());
      }
    }
  }

  @Test
  void closedClientLeavesNoThreadAndItsClassLoaderIsCollected() {
    Path ticket = ClusterMode.getSharedCluster().getClientTicketFile();

    Program container = Program.run(directory, Program.createJavaCommand(Container.class, ticket));

    assertThat(container.awaitSuccess().readStdout()).isEqualTo("[2, 4]\n1\n");
  }
}
