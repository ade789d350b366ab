package dev.pumphouse.client.internal.code;

import com.google.common.io.ByteSource;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.WireFormat;
import dev.pumphouse.proto.BlobNames;
import dev.pumphouse.proto.BlobPart;
import dev.pumphouse.proto.BlobsGrpc;
import io.grpc.MethodDescriptor;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/**
 * A {@link BlobPart} that is encoded straight from its file. As messages, the jars would make the
 * application's heap grow by their whole size.
 */
record JarPart(String name, ByteSource data, int size) {
  static final MethodDescriptor<JarPart, BlobNames> UPLOAD =
      BlobsGrpc.getUploadMethod().toBuilder(
              new Encoder(), BlobsGrpc.getUploadMethod().getResponseMarshaller())
          .build();

  private static final class Encoder implements MethodDescriptor.Marshaller<JarPart> {
    @Override
    public InputStream stream(JarPart part) {
      try {
        ByteArrayOutputStream header = new ByteArrayOutputStream();
        CodedOutputStream fields = CodedOutputStream.newInstance(header, 128);
        fields.writeString(BlobPart.NAME_FIELD_NUMBER, part.name());
        fields.writeTag(BlobPart.DATA_FIELD_NUMBER, WireFormat.WIRETYPE_LENGTH_DELIMITED);
        fields.writeUInt32NoTag(part.size());
        fields.flush();
        return ByteSource.concat(ByteSource.wrap(header.toByteArray()), part.data()).openStream();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public JarPart parse(InputStream stream) {
      throw new UnsupportedOperationException("the coordinator reads it as a BlobPart");
    }
  }
}
