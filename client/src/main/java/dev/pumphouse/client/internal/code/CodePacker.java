package dev.pumphouse.client.internal.code;

import java.io.IOException;

/** Packs the application's code as it is on disk at the time of the call. */
@FunctionalInterface
public interface CodePacker {
  ClassPathUploader packCode() throws IOException;
}
