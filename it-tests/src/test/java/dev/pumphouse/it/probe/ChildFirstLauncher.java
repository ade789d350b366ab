package dev.pumphouse.it.probe;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Arrays;

/** Starts {@link ProbeApplication} as a servlet container would: its own directory comes first. */
public final class ChildFirstLauncher extends URLClassLoader {
  private ChildFirstLauncher(URL directory) {
    super(new URL[] {directory});
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    Class<?> loaded = findLoadedClass(name);
    if (loaded != null) {
      return loaded;
    }
    return findResource(name.replace('.', '/') + ".class") != null
        ? findClass(name)
        : super.loadClass(name, resolve);
  }

  @Override
  public URL getResource(String name) {
    URL localResource = findResource(name);
    return localResource != null ? localResource : super.getResource(name);
  }

  /** Arguments: the application's class directory, and then the application's arguments. */
  public static void main(String[] arguments) throws Exception {
    ClassLoader loader = new ChildFirstLauncher(Path.of(arguments[0]).toUri().toURL());
    Thread.currentThread().setContextClassLoader(loader);
    loader
        .loadClass(ProbeApplication.class.getName())
        .getMethod("main", String[].class)
        .invoke(null, (Object) Arrays.copyOfRange(arguments, 1, arguments.length));
  }
}
