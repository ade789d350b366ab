package dev.pumphouse.examples.outbox;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * A host's directories, as a deploy tool would keep them.
 *
 * <pre>
 * releases/v1/drain, releases/v2/drain   the program, in two releases
 * current                                a link to the live release
 * outbox/, sent/                         one file for each message
 * </pre>
 */
record Deployment(Path home) {
  private static final String DRAIN_SCRIPT =
      """
      #!/bin/sh
      set -eu
      for message in ../../outbox/*; do
        [ -e "$message" ] || continue
        mv "$message" ../../sent/
        echo "%s sent ${message##*/}"
      done
      """;

  static Deployment create(Path home, String... releases) throws IOException {
    Files.createDirectories(home.resolve("outbox"));
    Files.createDirectories(home.resolve("sent"));
    for (String release : releases) {
      Path drain =
          Files.createDirectories(home.resolve("releases").resolve(release)).resolve("drain");
      Files.writeString(drain, DRAIN_SCRIPT.formatted(release));
      Files.setPosixFilePermissions(drain, PosixFilePermissions.fromString("rwxr-xr-x"));
    }
    return new Deployment(home.toRealPath());
  }

  Path getCurrentLink() {
    return home.resolve("current");
  }

  /** Renames a new link over the old link, so that the switch is atomic. */
  void deployRelease(String release) throws IOException {
    Path next = home.resolve("next");
    Files.deleteIfExists(next);
    Files.createSymbolicLink(next, Path.of("releases", release));
    Files.move(next, getCurrentLink(), StandardCopyOption.ATOMIC_MOVE);
    System.out.println("current -> releases/" + release);
  }

  /** Writes and then renames the file, so that a run never reads a partial message. */
  void postMessage(String subject) throws IOException {
    Path draft = Files.writeString(home.resolve("draft"), "Subject: " + subject + "\n");
    Files.move(draft, home.resolve("outbox").resolve(subject), StandardCopyOption.ATOMIC_MOVE);
  }
}
