package dev.pumphouse.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * A private PostgreSQL server on loopback, started from the installed programs. Closing stops the
 * server and deletes its data.
 */
public final class PostgresServer implements AutoCloseable {
  private static final Path DEBIAN_INSTALL_ROOT = Path.of("/usr/lib/postgresql");
  private static final String USER = "pumphouse";

  /** PostgreSQL does not run as root, so root starts the server as this user. */
  private static final String UNPRIVILEGED_USER = "nobody";

  private static final int UNPRIVILEGED_GROUP = 65534;

  private final Path binDirectory;
  private final Path directory = Files.createTempDirectory("pumphouse-postgres");
  private final boolean runsAsRoot = System.getProperty("user.name").equals("root");
  private final String password = UUID.randomUUID().toString();
  private final AtomicInteger databaseCount = new AtomicInteger();
  private final List<String> runningDirectories = new ArrayList<>();
  private final int port;

  /** A database on the server. */
  public record Database(int port, String name, String password) {
    public String url() {
      return urlThrough("127.0.0.1:" + port);
    }

    /**
     * The URL by another address, such as a proxy's. More options can follow, each after an
     * "&amp;".
     */
    public String urlThrough(String address) {
      return "jdbc:postgresql://"
          + address
          + "/"
          + name
          + "?user="
          + USER
          + "&password="
          + password;
    }
  }

  /**
   * @param binDirectory the directory that {@link #findPrograms} gave
   */
  public PostgresServer(Path binDirectory) throws IOException {
    this.binDirectory = binDirectory;
    Path passwordFile = Files.writeString(directory.resolve("password"), password);
    if (runsAsRoot) {
      UserPrincipal owner =
          directory
              .getFileSystem()
              .getUserPrincipalLookupService()
              .lookupPrincipalByName(UNPRIVILEGED_USER);
      Files.setOwner(directory, owner);
      Files.setOwner(passwordFile, owner);
    }
    runProgram(
        "initdb",
        "--pgdata=data",
        "--username=" + USER,
        "--pwfile=password",
        "--auth=scram-sha-256",
        "--no-locale",
        "--encoding=UTF8",
        "--no-sync");
    port = startServer("data");
  }

  /** Starts a server on {@code dataDirectory}, and returns its port. */
  private int startServer(String dataDirectory) throws IOException {
    int freePort = Ports.findFreePort();
    runProgram(
        "pg_ctl",
        "start",
        "--wait",
        "--pgdata=" + dataDirectory,
        "--log=server.log",
        "-o",
        "-h 127.0.0.1 -p " + freePort + " -k ''");
    runningDirectories.add(dataDirectory);
    return freePort;
  }

  /** Starts a read-only streaming replica of this server, and returns its port. */
  public int startReplica() throws IOException {
    runProgram(
        "pg_basebackup",
        "--host=127.0.0.1",
        "--port=" + port,
        "--username=" + USER,
        "--pgdata=replica",
        "--write-recovery-conf",
        "--checkpoint=fast",
        "--no-sync");
    return startServer("replica");
  }

  /**
   * Stops the primary, which first sends its whole log to the replica, and promotes the replica.
   */
  public void promoteReplica() throws IOException {
    runProgram("pg_ctl", "stop", "--wait", "--pgdata=data", "--mode=fast");
    runningDirectories.remove("data");
    runProgram("pg_ctl", "promote", "--wait", "--pgdata=replica");
  }

  /**
   * Returns the bin directory of the newest server in Debian's layout, or else the one that
   * pg_config names.
   */
  public static Optional<Path> findPrograms() {
    return Stream.concat(listDebianBinDirectories(), findPgConfigBinDirectory().stream())
        .filter(candidate -> Files.isExecutable(candidate.resolve("initdb")))
        .findFirst();
  }

  private static Stream<Path> listDebianBinDirectories() {
    return Stream.ofNullable(DEBIAN_INSTALL_ROOT.toFile().list())
        .flatMap(Stream::of)
        .sorted(
            Comparator.comparingInt(String::length)
                .thenComparing(Comparator.naturalOrder())
                .reversed())
        .map(version -> DEBIAN_INSTALL_ROOT.resolve(version).resolve("bin"));
  }

  private static Optional<Path> findPgConfigBinDirectory() {
    try (InputStream output =
        new ProcessBuilder("pg_config", "--bindir").start().getInputStream()) {
      return new String(output.readAllBytes(), UTF_8).lines().findFirst().map(Path::of);
    } catch (IOException notInstalled) {
      return Optional.empty();
    }
  }

  /** Restarts the server with a self-signed certificate for {@code host}, and returns its file. */
  public Path enableTls(String host) throws IOException, GeneralSecurityException {
    Path keyStoreFile = directory.resolve("server.p12");
    executeCommand(
        List.of(
            Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
            "-genkeypair",
            "-keyalg",
            "EC",
            "-alias",
            USER,
            "-dname",
            "CN=" + host,
            "-ext",
            "san=dns:" + host,
            "-storepass",
            USER,
            "-keystore",
            keyStoreFile.toString()));
    KeyStore keys = KeyStore.getInstance(keyStoreFile.toFile(), USER.toCharArray());
    writePem("server.key", "PRIVATE KEY", keys.getKey(USER, USER.toCharArray()).getEncoded());
    writePem("server.crt", "CERTIFICATE", keys.getCertificate(USER).getEncoded());
    Files.writeString(directory.resolve("data/postgresql.auto.conf"), "ssl = on\n");
    runProgram("pg_ctl", "restart", "--wait", "--pgdata=data", "--log=server.log");
    return directory.resolve("data/server.crt");
  }

  private void writePem(String name, String type, byte[] content) throws IOException {
    Path file = directory.resolve("data").resolve(name);
    String base64 = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(content);
    Files.writeString(
        file, "-----BEGIN %s-----\n%s\n-----END %s-----\n".formatted(type, base64, type));
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
    Files.setOwner(file, Files.getOwner(directory));
  }

  /** Makes an empty database. */
  public Database newDatabase() throws IOException {
    String name = "store" + databaseCount.incrementAndGet();
    runProgram("createdb", "--host=127.0.0.1", "--port=" + port, "--username=" + USER, name);
    return new Database(port, name, password);
  }

  private void runProgram(String program, String... arguments) throws IOException {
    List<String> command = new ArrayList<>();
    if (runsAsRoot) {
      command.addAll(
          List.of(
              "setpriv",
              "--reuid=" + UNPRIVILEGED_USER,
              "--regid=" + UNPRIVILEGED_GROUP,
              "--clear-groups"));
    }
    command.add(binDirectory.resolve(program).toString());
    command.addAll(List.of(arguments));
    executeCommand(command);
  }

  private void executeCommand(List<String> command) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(directory.toFile()).redirectErrorStream(true);
    builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
    builder.environment().put("PGPASSWORD", password);
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.onExit().join().exitValue() != 0) {
      throw new IOException(command + " failed in " + directory + ": " + output.strip());
    }
  }

  @Override
  public void close() throws IOException {
    for (String dataDirectory : runningDirectories) {
      runProgram("pg_ctl", "stop", "--wait", "--pgdata=" + dataDirectory, "--mode=immediate");
    }
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }
}
