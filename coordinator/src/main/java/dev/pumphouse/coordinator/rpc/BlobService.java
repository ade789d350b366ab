package dev.pumphouse.coordinator.rpc;

import com.google.protobuf.ByteString;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.common.util.Sha256;
import dev.pumphouse.common.util.Truncation;
import dev.pumphouse.coordinator.auth.AuthInterceptor;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.store.BlobStore;
import dev.pumphouse.coordinator.store.StoreException;
import dev.pumphouse.proto.BlobName;
import dev.pumphouse.proto.BlobNames;
import dev.pumphouse.proto.BlobPart;
import dev.pumphouse.proto.BlobsGrpc;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Transfers jars and large results one part at a time, on threads that may block. */
final class BlobService extends BlobsGrpc.BlobsImplBase {
  static final String UPLOAD_NAME_REGEX = "[0-9a-f-]{36}\\.upload";

  private static final Logger LOG = LoggerFactory.getLogger(BlobService.class);
  private static final long MAX_JAR_BYTES = 2L << 30;
  private static final Pattern RESULT_NAME = Pattern.compile("result/\\d+-\\d+");

  private final Supplier<BlobStore> blobStore;
  private final Path uploadDirectory;

  BlobService(Supplier<BlobStore> blobStore, Path uploadDirectory) {
    this.blobStore = blobStore;
    this.uploadDirectory = uploadDirectory;
  }

  @FunctionalInterface
  private interface TransferStep {
    void run() throws IOException;
  }

  /** Returns whether {@code step} succeeded. If it failed, so has the call of {@code out}. */
  private static boolean tryStep(StreamObserver<?> out, TransferStep step) {
    try {
      step.run();
      return true;
    } catch (RequestRejectedException rejection) {
      RpcErrors.failCall(out, rejection);
    } catch (IOException | StoreException failure) {
      LOG.error("Cannot transfer a blob: {}", failure.getMessage());
      RpcErrors.failCall(out, failure);
    }
    return false;
  }

  private static String checkJarName(String name) {
    if (!Sha256.isHexDigest(name)) {
      throw new RequestRejectedException(
          RequestRejectedException.Kind.INVALID,
          "a jar's name must be its SHA-256 in lower-case hex, not \""
              + Truncation.abbreviate(name, 100)
              + "\"");
    }
    return name;
  }

  @Override
  public void findMissing(BlobNames request, StreamObserver<BlobNames> out) {
    tryStep(
        out,
        () -> {
          List<String> names =
              request.getNamesList().stream().map(BlobService::checkJarName).toList();
          Set<String> stored = blobStore.get().touchJars(names);
          out.onNext(
              BlobNames.newBuilder()
                  .addAllNames(names.stream().filter(name -> !stored.contains(name)).toList())
                  .build());
          out.onCompleted();
        });
  }

  @Override
  public StreamObserver<BlobPart> upload(StreamObserver<BlobNames> out) {
    return RpcErrors.startOrFailCall(out, () -> new Upload(blobStore.get(), out));
  }

  @Override
  public void download(BlobName request, StreamObserver<BlobPart> responses) {
    // A jar's name is a hash, which an agent learns only from a task. A result's name is guessable.
    if (RESULT_NAME.matcher(request.getName()).matches()
        && AuthInterceptor.rejectUnlessClient(responses)) {
      return;
    }
    ServerCallStreamObserver<BlobPart> out = (ServerCallStreamObserver<BlobPart>) responses;
    out.setOnCancelHandler(() -> {});
    out.setOnReadyHandler(new Download(request.getName(), out));
  }

  private final class Download implements Runnable {
    private final String name;
    private final ServerCallStreamObserver<BlobPart> out;
    private int nextPartIndex;
    private boolean done;

    Download(String name, ServerCallStreamObserver<BlobPart> out) {
      this.name = name;
      this.out = out;
    }

    @Override
    public void run() {
      while (!done && out.isReady()) {
        done = !tryStep(out, this::sendPart) || done;
      }
    }

    private void sendPart() {
      ByteString part =
          blobStore
              .get()
              .readPart(
                  RESULT_NAME.matcher(name).matches() ? name : checkJarName(name), nextPartIndex);
      if (part == null && nextPartIndex == 0) {
        throw new RequestRejectedException(
            RequestRejectedException.Kind.NOT_FOUND, "the coordinator no longer has " + name);
      }
      nextPartIndex++;
      if (part != null) {
        out.onNext(BlobPart.newBuilder().setData(part).build());
      }
      if (part == null || part.size() < Protocol.BLOB_PART_BYTES) {
        done = true;
        out.onCompleted();
      }
    }
  }

  /** Buffers the jar in a file, so that its hash is verified before the store receives it. */
  private final class Upload implements StreamObserver<BlobPart> {
    private final BlobStore store;
    private final StreamObserver<BlobNames> out;
    private final Path file = uploadDirectory.resolve(UUID.randomUUID() + ".upload");
    private final MessageDigest digest = Sha256.createDigest();
    private String name = "";
    private long byteCount;
    private boolean failed;

    Upload(BlobStore store, StreamObserver<BlobNames> out) {
      this.store = store;
      this.out = out;
    }

    @Override
    public void onNext(BlobPart part) {
      failed = failed || !tryStep(out, () -> appendPart(part));
      if (failed) {
        deleteFile();
      }
    }

    private void appendPart(BlobPart part) throws IOException {
      name = name.isEmpty() ? checkJarName(part.getName()) : name;
      byteCount += part.getData().size();
      if (byteCount > MAX_JAR_BYTES) {
        throw new RequestRejectedException(
            RequestRejectedException.Kind.INVALID,
            "jar " + name + " exceeds the limit of " + MAX_JAR_BYTES + " bytes (2 GiB)");
      }
      try (OutputStream output =
          Files.newOutputStream(file, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
        part.getData().writeTo(new DigestOutputStream(output, digest));
      }
    }

    @Override
    public void onCompleted() {
      if (!failed) {
        tryStep(out, this::storeJar);
      }
      deleteFile();
    }

    private void storeJar() throws IOException {
      if (!Sha256.computeHex(digest).equals(name)) {
        throw new RequestRejectedException(
            RequestRejectedException.Kind.INVALID,
            "jar " + name + " does not match its hash: it may have changed during the upload");
      }
      store.addJar(name, file);
      out.onNext(BlobNames.newBuilder().addNames(name).build());
      out.onCompleted();
    }

    @Override
    public void onError(Throwable cause) {
      deleteFile();
    }

    private void deleteFile() {
      try {
        Files.deleteIfExists(file);
      } catch (IOException e) {
        LOG.warn("Cannot delete {}: {}", file, FileOperations.describeError(e));
      }
    }
  }
}
