package dev.pumphouse.client.internal.code;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.io.ByteSource;
import com.google.common.io.MoreFiles;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.common.util.Sha256;
import dev.pumphouse.proto.BlobNames;
import dev.pumphouse.proto.BlobsGrpc;
import dev.pumphouse.proto.CodeEntry;
import dev.pumphouse.proto.WorkerProfile;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.module.ModuleReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Packs the application's code as jars, each named by its hash, and uploads them. */
public final class ClassPathUploader implements AutoCloseable {
  private final Path temporaryDirectory;
  public final Map<String, Path> jarsByHash = new LinkedHashMap<>();

  private final List<CodeEntry> entries = new ArrayList<>();
  private final List<ModuleReference> modules;
  private int javaVersion;

  /**
   * Packs {@code explicitClassPath} if it is given, and otherwise all that {@code loader} sees.
   *
   * @param applicationClass a class that the application has loaded
   * @param jvmArguments this JVM's options, some of which name code
   */
  public ClassPathUploader(
      @Nullable List<Path> explicitClassPath,
      ClassLoader loader,
      Class<?> applicationClass,
      List<String> jvmArguments)
      throws IOException {
    modules = explicitClassPath == null ? ModulePaths.listFileModules() : List.of();
    temporaryDirectory = Files.createTempDirectory("pumphouse-code");
    try {
      List<CodeLocation> locations = new ArrayList<>();
      if (explicitClassPath == null) {
        locations.addAll(ModulePaths.listLocations(modules, jvmArguments));
        LaunchedSource.compile(temporaryDirectory, jvmArguments)
            .ifPresent(classes -> locations.add(CodeLocation.onClassPath(classes, "")));
        locations.addAll(ClassPaths.listLocations(loader));
        LoadedBuild.checkUnchanged(applicationClass, locations);
      } else {
        locations.addAll(ClassPaths.listLocations(explicitClassPath));
      }
      for (CodeLocation location : locations) {
        Path jar = Jars.toJar(location, locations, temporaryDirectory);
        String name = Sha256.computeHex(jar);
        jarsByHash.putIfAbsent(name, jar);
        if (Runtime.version().feature() > ClassVersions.OLDEST_JAVA_VERSION) {
          int version =
              ClassVersions.readJavaVersion(
                  jar, applicationClass.getName(), Files.isDirectory(location.file()));
          // The application itself cannot be using classes that are newer than its JVM.
          if (version > ClassVersions.OLDEST_JAVA_VERSION
              && version <= Runtime.version().feature()) {
            javaVersion = Math.max(javaVersion, version);
          }
        }
        entries.add(
            CodeEntry.newBuilder()
                .setName(name)
                .setOption(location.option())
                .setFileName(location.fileName())
                .setDirectory(Files.isDirectory(location.file()))
                .build());
      }
    } catch (IOException | RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Makes the workers of {@code profile} load this code as the application does. */
  public void addToProfile(WorkerProfile.Builder profile) {
    profile
        .addAllCode(jarsByHash.keySet())
        .addAllCodeEntries(entries)
        .setJavaVersion(
            ClassVersions.getRequiredVersion(
                javaVersion, Runtime.version().feature(), profile.getJvmOptionsList()))
        .addAllRootModules(modules.stream().map(module -> module.descriptor().name()).toList());
  }

  /** Returns those of the jars {@code names} that the coordinator lacks. */
  public static List<String> listMissingJars(Channel channel, Iterable<String> names) {
    return BlobsGrpc.newBlockingStub(channel)
        .withDeadlineAfter(10, SECONDS)
        .findMissing(BlobNames.newBuilder().addAllNames(names).build())
        .getNamesList();
  }

  /** Uploads the jars that the coordinator lacks, and returns their names. */
  public List<String> uploadMissingJars(Channel channel) {
    List<String> missing = listMissingJars(channel, jarsByHash.keySet());
    for (String name : missing) {
      BlockingClientCall<JarPart, BlobNames> call =
          ClientCalls.blockingBidiStreamingCall(channel, JarPart.UPLOAD, CallOptions.DEFAULT);
      try {
        uploadJar(name, call);
      } catch (StatusException e) {
        throw e.getStatus().asRuntimeException();
      } catch (TimeoutException e) {
        throw Status.UNAVAILABLE
            .withDescription("the upload of the application's code timed out")
            .asRuntimeException();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw Status.CANCELLED.withDescription("interrupted").asRuntimeException();
      } finally {
        call.cancel("the upload has ended", null);
      }
    }
    return missing;
  }

  private void uploadJar(String name, BlockingClientCall<JarPart, BlobNames> call)
      throws IOException, StatusException, InterruptedException, TimeoutException {
    ByteSource jar = MoreFiles.asByteSource(requireNonNull(jarsByHash.get(name)));
    long size = jar.size();
    boolean open = true;
    for (long start = 0; open && start < size; start += Protocol.BLOB_PART_BYTES) {
      int length = (int) Math.min(Protocol.BLOB_PART_BYTES, size - start);
      open = call.write(new JarPart(name, jar.slice(start, length), length), 60, SECONDS);
    }
    call.halfClose();
    var unused = call.read(10, TimeUnit.MINUTES);
  }

  @Override
  public void close() throws IOException {
    FileOperations.deleteTree(temporaryDirectory);
  }
}
