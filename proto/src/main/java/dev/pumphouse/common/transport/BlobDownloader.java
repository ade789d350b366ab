package dev.pumphouse.common.transport;

import com.google.protobuf.ByteString;
import dev.pumphouse.proto.BlobName;
import dev.pumphouse.proto.BlobPart;
import dev.pumphouse.proto.BlobsGrpc;
import io.grpc.Channel;
import io.grpc.Context;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Iterator;

/** Reads blobs from the coordinator. */
public final class BlobDownloader {
  private BlobDownloader() {}

  public static void copyBlob(Channel channel, String name, OutputStream out) throws IOException {
    // Closing the context cancels the call if writing to the output fails.
    try (Context.CancellableContext context = Context.current().withCancellation()) {
      Context outer = context.attach();
      try {
        Iterator<BlobPart> parts =
            BlobsGrpc.newBlockingStub(channel)
                .download(BlobName.newBuilder().setName(name).build());
        while (parts.hasNext()) {
          parts.next().getData().writeTo(out);
        }
      } finally {
        context.detach(outer);
      }
    }
  }

  public static ByteString readBlob(Channel channel, String name) {
    ByteString.Output bytes = ByteString.newOutput();
    try {
      copyBlob(channel, name, bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteString();
  }
}
