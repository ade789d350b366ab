package dev.pumphouse.client.internal.code;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClassVersionsTest {
  private static void writeClassHeader(
      ZipOutputStream jar, String name, int minorVersion, int majorVersion) throws IOException {
    jar.putNextEntry(new ZipEntry(name));
    DataOutputStream header = new DataOutputStream(jar);
    header.writeInt(0xCAFEBABE);
    header.writeShort(minorVersion);
    header.writeShort(majorVersion);
  }

  @Test
  void onlyTheApplicationsOwnClassesCount(@TempDir Path directory) throws IOException {
    Path jar = directory.resolve("code.jar");
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(jar))) {
      writeClassHeader(out, "META-INF/versions/25/shop/Cart.class", 0, 69);
      writeClassHeader(out, "shop/Cart.class", 0, 63);
      writeClassHeader(out, "shop/Main.class", 0xFFFF, 65);
    }

    assertThat(ClassVersions.readJavaVersion(jar, "shop.Main", /* isClassDirectory= */ false))
        .isEqualTo(21);
    assertThat(ClassVersions.readJavaVersion(jar, "other.Main", /* isClassDirectory= */ true))
        .isEqualTo(19);
    assertThat(ClassVersions.readJavaVersion(jar, "other.Main", /* isClassDirectory= */ false))
        .isZero();
  }

  @Test
  void fileThatIsNotAJarHasNoVersion(@TempDir Path directory) throws IOException {
    Path file = Files.writeString(directory.resolve("notes.txt"), "notes");

    assertThat(ClassVersions.readJavaVersion(file, "shop.Main", /* isClassDirectory= */ false))
        .isZero();
  }

  @Test
  void previewOptionDoesNotTieOlderClassesToTheirOwnVersion() {
    assertThat(ClassVersions.getRequiredVersion(21, 25, List.of("--enable-preview"))).isZero();
    assertThat(ClassVersions.getRequiredVersion(25, 25, List.of("--enable-preview"))).isEqualTo(25);
    assertThat(ClassVersions.getRequiredVersion(21, 25, List.of())).isEqualTo(21);
  }
}
