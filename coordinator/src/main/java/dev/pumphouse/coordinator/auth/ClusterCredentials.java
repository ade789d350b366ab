package dev.pumphouse.coordinator.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.transport.Role;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.coordinator.store.sql.Database;
import dev.pumphouse.coordinator.store.sql.Dialect;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The cluster's certificate and secrets. They are stored, so standbys and backups have them. */
public record ClusterCredentials(
    X509Certificate certificate, PrivateKey key, Map<Role, String> secrets) {
  private static final String KEY_STORE_SETTING = "keystore";
  private static final String KEY_ALIAS = "coordinator";

  /** PKCS #12 requires a password. The key is protected by access to the store, not by this. */
  private static final String KEY_STORE_PASSWORD = "pumphouse";

  /** Reads the credentials from {@code database}, and generates any that are missing. */
  public static ClusterCredentials loadOrCreate(Database database, Path temporaryParent)
      throws IOException, InterruptedException {
    Map<String, String> settings = database.readSettings();
    if (!settings.containsKey(KEY_STORE_SETTING)) {
      database.writeSettingIfAbsent(KEY_STORE_SETTING, generateKeyStore(temporaryParent));
    }
    for (Role role : Role.values()) {
      if (!settings.containsKey(getSecretSettingName(role))) {
        database.writeSettingIfAbsent(getSecretSettingName(role), generateSecret());
      }
    }
    try {
      return parseSettings(database.readSettings());
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new IOException("the store's certificate cannot be read: " + e.getMessage(), e);
    }
  }

  private static ClusterCredentials parseSettings(Map<String, String> settings)
      throws GeneralSecurityException, IOException {
    KeyStore keyStore = KeyStore.getInstance("PKCS12");
    keyStore.load(
        new ByteArrayInputStream(Base64.getDecoder().decode(settings.get(KEY_STORE_SETTING))),
        KEY_STORE_PASSWORD.toCharArray());
    return new ClusterCredentials(
        (X509Certificate) keyStore.getCertificate(KEY_ALIAS),
        (PrivateKey) keyStore.getKey(KEY_ALIAS, KEY_STORE_PASSWORD.toCharArray()),
        Maps.toMap(
            List.of(Role.values()),
            role -> requireNonNull(settings.get(getSecretSettingName(role)))));
  }

  /**
   * Replaces a secret. Running coordinators apply it within a second, and others when they start.
   */
  public static void rotateSecret(Dialect store, Role role) throws IOException {
    try (Database database = openForWriting(store)) {
      database.writeSetting(getSecretSettingName(role), generateSecret());
    }
  }

  /**
   * As {@link #rotateSecret}. The key is generated in a private directory inside {@code
   * temporaryParent}.
   */
  public static void rotateCertificate(Dialect store, Path temporaryParent)
      throws IOException, InterruptedException {
    try (Database database = openForWriting(store)) {
      database.writeSetting(KEY_STORE_SETTING, generateKeyStore(temporaryParent));
    }
  }

  private static Database openForWriting(Dialect store) throws IOException {
    // Validate read-only first: a writable connection would modify even a store that it rejects.
    Database.openExisting(store).close();
    return Database.open(store, /* readOnly= */ false);
  }

  private static String getSecretSettingName(Role role) {
    return "secret." + role.getLabel();
  }

  private static String generateSecret() {
    byte[] secret = new byte[32];
    new SecureRandom().nextBytes(secret);
    return Base64.getUrlEncoder().withoutPadding().encodeToString(secret);
  }

  /** Returns Base64. Runs keytool, because the JDK has no API that generates a certificate. */
  private static String generateKeyStore(Path temporaryParent)
      throws IOException, InterruptedException {
    Path directory = Files.createTempDirectory(temporaryParent, ".key");
    try {
      String fileName = "key.p12";
      ProcessBuilder builder =
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                  "-J-XX:TieredStopAtLevel=1",
                  "-J-Dkeystore.pkcs12.keyPbeIterationCount=1",
                  "-J-Dkeystore.pkcs12.certPbeIterationCount=1",
                  "-J-Dkeystore.pkcs12.macIterationCount=1",
                  "-genkeypair",
                  "-alias",
                  KEY_ALIAS,
                  "-keyalg",
                  "EC",
                  "-groupname",
                  "secp256r1",
                  "-dname",
                  "CN=" + Protocol.HOST_NAME,
                  "-ext",
                  "san=dns:" + Protocol.HOST_NAME,
                  // Valid from a year ago, for hosts whose clocks are behind.
                  "-startdate",
                  "-1y",
                  "-validity",
                  "36500",
                  "-storetype",
                  "PKCS12",
                  "-storepass",
                  KEY_STORE_PASSWORD,
                  "-keystore",
                  fileName)
              .directory(directory.toFile())
              .redirectErrorStream(true);
      // These options are for this JVM, and may open a port that it holds.
      builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"));
      Process keytool = builder.start();
      String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
      if (keytool.waitFor() != 0) {
        throw new IOException("keytool could not generate a certificate: " + output.strip());
      }
      return Base64.getEncoder().encodeToString(Files.readAllBytes(directory.resolve(fileName)));
    } finally {
      FileOperations.deleteTree(directory);
    }
  }

  Ticket createTicket(Role role, List<Address> addresses) {
    return new Ticket(role, addresses, certificate, requireNonNull(secrets.get(role)));
  }

  @Override
  public String toString() {
    return "credentials with certificate " + certificate.getSerialNumber().toString(16);
  }

  /** Returns the role that has {@code secret}. Secrets are compared in constant time. */
  Optional<Role> findRole(String secret) {
    return secrets.entrySet().stream()
        .filter(
            entry ->
                MessageDigest.isEqual(entry.getValue().getBytes(UTF_8), secret.getBytes(UTF_8)))
        .map(Map.Entry::getKey)
        .findFirst();
  }
}
