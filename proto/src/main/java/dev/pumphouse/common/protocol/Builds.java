package dev.pumphouse.common.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.common.util.Sha256;
import dev.pumphouse.proto.WorkerProfile;

/** Names the build of the application that a worker profile ships. */
public final class Builds {
  private static final int DIGEST_CHARS = 8;

  private Builds() {}

  /** Returns the profile's label, or else a short digest of its jars. Empty if it has neither. */
  public static String getBuildName(WorkerProfile profile) {
    if (!profile.getBuildLabel().isEmpty() || profile.getCodeCount() == 0) {
      return profile.getBuildLabel();
    }
    return Sha256.computeHex(String.join(" ", profile.getCodeList()).getBytes(UTF_8))
        .substring(0, DIGEST_CHARS);
  }
}
