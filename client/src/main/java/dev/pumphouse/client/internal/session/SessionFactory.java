package dev.pumphouse.client.internal.session;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.pumphouse.client.PumphouseException;
import dev.pumphouse.client.internal.code.ClassPathUploader;
import dev.pumphouse.client.internal.code.CodePacker;
import dev.pumphouse.client.internal.jvm.JvmInheritance;
import dev.pumphouse.client.internal.jvm.LaunchOptions;
import dev.pumphouse.client.spi.EmbeddedCluster;
import dev.pumphouse.client.spi.EmbeddedProvider;
import dev.pumphouse.common.protocol.Capabilities;
import dev.pumphouse.common.transport.ChannelFactory;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.common.transport.TlsChannelFactory;
import dev.pumphouse.common.transport.UnaryRpcClient;
import dev.pumphouse.common.util.FileOperations;
import dev.pumphouse.common.util.Hostname;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.ClientHello;
import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.worker.runtime.WorkerMain;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Opens a session on a cluster: uploads the code, then attaches. */
public final class SessionFactory {
  private static final StackWalker STACK =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

  private final SessionSettings settings;
  private boolean inProcess;
  private final Class<?> callerClass = findCallerClass();
  private final ClassLoader loader = findApplicationLoader(callerClass);

  /** The application's code, and the profile of workers that run it as the application would. */
  private record PackedApplication(ClassPathUploader uploader, WorkerProfile profile) {}

  public SessionFactory(SessionSettings settings) {
    if (settings.explicitAcknowledgement && settings.sessionName.isEmpty()) {
      throw new IllegalStateException(
          "explicitAcknowledgement() needs session(name): an anonymous session cannot deliver an"
              + " outcome again");
    }
    if (settings.sessionWaitMillis > 0 && settings.sessionName.isEmpty()) {
      throw new IllegalStateException(
          "waitForSession(maxWait) needs session(name): no other client can hold an anonymous"
              + " session");
    }
    this.settings = settings;
  }

  /** Returns the first class on the stack outside this package and the public API. */
  private static Class<?> findCallerClass() {
    Set<String> libraryPackages =
        Set.of(SessionFactory.class.getPackageName(), PumphouseException.class.getPackageName());
    return STACK
        .walk(
            frames ->
                frames
                    .<Class<?>>map(StackWalker.StackFrame::getDeclaringClass)
                    .filter(type -> !libraryPackages.contains(type.getPackageName()))
                    .findFirst())
        .orElse(SessionFactory.class);
  }

  /**
   * The thread's context loader, unless {@code callerClass} comes from a descendant of that loader.
   */
  private static ClassLoader findApplicationLoader(Class<?> callerClass) {
    ClassLoader context =
        Objects.requireNonNullElse(
            Thread.currentThread().getContextClassLoader(), ClassLoader.getSystemClassLoader());
    ClassLoader caller = Objects.requireNonNullElse(callerClass.getClassLoader(), context);
    return Stream.iterate(caller, Objects::nonNull, ClassLoader::getParent)
            .anyMatch(context::equals)
        ? caller
        : context;
  }

  public ClientSession openConnected(Path ticket) {
    if (settings.dataDirectory != null || !settings.labels.isEmpty()) {
      throw new IllegalStateException(
          "dataFolder and agentLabel are for embedded clusters: a coordinator and its agents have"
              + " their own");
    }
    return openSession(
        /* starter= */ null,
        cluster -> new TlsChannelFactory(Ticket.read(ticket), settings.addresses),
        /* sameHost= */ false,
        /* manual= */ false);
  }

  public ClientSession openInProcess() {
    inProcess = true;
    return openEmbedded(/* manual= */ false);
  }

  public ClientSession openEmbedded(boolean manual) {
    // A test opens the application's own named session, and needs nothing to outlive it.
    if (!settings.sessionName.isEmpty() && settings.dataDirectory == null && !inProcess) {
      throw new IllegalStateException(
          "an embedded cluster needs a dataFolder(...) to keep the named session \""
              + settings.sessionName
              + "\" in");
    }
    int slotCount =
        manual
            ? 0
            : settings.maxWorkers > 0
                ? settings.maxWorkers
                : inProcess ? 1 : Runtime.getRuntime().availableProcessors();
    List<String> properties =
        settings.inheritsJvmOptions
            ? new JvmInheritance(settings.profile).listHostOptions()
            : List.of();
    return openSession(
        () ->
            loadProvider()
                .start(
                    slotCount,
                    inProcess,
                    List.copyOf(settings.labels),
                    properties,
                    settings.dataDirectory,
                    loader),
        cluster -> requireNonNull(cluster).getChannelFactory(),
        /* sameHost= */ true,
        manual);
  }

  private static EmbeddedProvider loadProvider() {
    return ServiceLoader.load(EmbeddedProvider.class, EmbeddedProvider.class.getClassLoader())
        .findFirst()
        .orElseThrow(
            () ->
                new PumphouseException(
                    "an embedded cluster needs dev.pumphouse:pumphouse-embedded on the class"
                        + " path"));
  }

  private ClientSession openSession(
      SessionWaiter.@Nullable Step<EmbeddedCluster> starter,
      Function<@Nullable EmbeddedCluster, ChannelFactory> getChannelFactory,
      boolean sameHost,
      boolean manual) {
    if (isStaticInitialiserInWorker()) {
      return createInertSession();
    }
    CodePacker packer = createPacker();
    // Hashing the code and starting gRPC take about as long as each other.
    FutureTask<PackedApplication> packing =
        new FutureTask<>(() -> packApplication(packer, sameHost));
    Threads.start("packer", packing);
    EmbeddedCluster cluster = null;
    ChannelFactory channelFactory = null;
    try {
      SessionWaiter waiter = new SessionWaiter(settings.sessionWaitMillis);
      cluster = starter == null ? null : waiter.retryWhileHeld(starter);
      channelFactory = getChannelFactory.apply(cluster);
      ClientSession session =
          waiter.retryWhileHeld(createAttachStep(packer, packing, channelFactory, cluster, manual));
      cluster = null;
      channelFactory = null;
      return session;
    } catch (CoordinatorRpcException e) {
      throw new PumphouseException(e.getMessage(), e);
    } catch (UncheckedIOException e) {
      throw new PumphouseException(
          "cannot read the application's code: "
              + FileOperations.describeError(requireNonNull(e.getCause())),
          e);
    } catch (IOException e) {
      throw new PumphouseException(
          "cannot start an embedded cluster: " + FileOperations.describeError(e), e);
    } finally {
      if (cluster != null) {
        cluster.close();
      }
      if (channelFactory != null) {
        channelFactory.releaseThreads();
      }
      deleteTemporaryFiles(packing);
    }
  }

  /**
   * Each run checks the upload again, since the coordinator deletes the jars that no session uses.
   */
  private SessionWaiter.Step<ClientSession> createAttachStep(
      CodePacker packer,
      Future<PackedApplication> packing,
      ChannelFactory channelFactory,
      @Nullable EmbeddedCluster cluster,
      boolean manual) {
    return () -> {
      try (UnaryRpcClient rpcClient = new UnaryRpcClient(channelFactory, settings.connectTimeout)) {
        if (cluster != null) {
          cluster.addJars(awaitPacking(packing).uploader().jarsByHash);
        } else {
          var unused =
              rpcClient.call(
                  channel -> awaitPacking(packing).uploader().uploadMissingJars(channel));
        }
        ClientHello hello =
            createHello(awaitPacking(packing).profile()).toBuilder()
                .setWaitsForSession(cluster == null && settings.sessionWaitMillis > 0)
                .build();
        ClientSession session = new ClientSession(settings, hello, loader, cluster, manual, packer);
        session.open(channelFactory, rpcClient.releaseChannel(), settings.connectTimeout);
        return session;
      }
    };
  }

  /** The result holds no settings that the builder can change later. */
  private CodePacker createPacker() {
    List<Path> classPath = settings.classPath;
    // Options such as --patch-module name code, which is uploaded whatever else is inherited.
    return () ->
        new ClassPathUploader(
            classPath,
            loader,
            callerClass,
            classPath == null && LaunchOptions.areAvailable()
                ? LaunchOptions.getArguments()
                : List.of());
  }

  private PackedApplication packApplication(CodePacker packer, boolean sameHost)
      throws IOException {
    WorkerProfile.Builder profile = settings.profile.build().toBuilder();
    if (inProcess) {
      profile.clearMaxTasksPerWorker(); // So no task is prefetched: a thread takes one at a time.
    }
    JvmInheritance inheritance = new JvmInheritance(profile);
    if (settings.inheritsJvmOptions) {
      inheritance.inheritOptions(LaunchOptions.getArguments(), callerClass, sameHost);
    }
    inheritance.inheritProperties(settings.inheritedProperties);
    inheritance.applyToProfile();
    ClassPathUploader uploader = packer.packCode();
    uploader.addToProfile(profile);
    return new PackedApplication(uploader, profile.build());
  }

  private static PackedApplication awaitPacking(Future<PackedApplication> packing) {
    try {
      return requireNonNull(Uninterruptibles.getUninterruptibly(packing));
    } catch (ExecutionException e) {
      throw new UncheckedIOException(
          e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause()));
    }
  }

  private static void deleteTemporaryFiles(Future<PackedApplication> packing) {
    try {
      awaitPacking(packing).uploader().close();
    } catch (IOException | UncheckedIOException e) {
      // Either the packing failed, or some temporary files remain.
    }
  }

  private ClientHello createHello(WorkerProfile profile) {
    return ClientHello.newBuilder()
        .setClientId(UUID.randomUUID().toString())
        .setDescription(
            "pid "
                + ProcessHandle.current().pid()
                + " of "
                + System.getProperty("user.name")
                + " on "
                + Hostname.get())
        .setSessionName(settings.sessionName)
        .setMaxWorkers(settings.maxWorkers)
        .addAllCapabilities(Capabilities.SUPPORTED)
        .setProfile(profile)
        .build();
  }

  /**
   * Running a lambda initialises the class that declares it, and so any client in a static field.
   */
  private static boolean isStaticInitialiserInWorker() {
    return Boolean.getBoolean(WorkerMain.PROPERTY)
        && STACK.walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("<clinit>")));
  }

  private ClientSession createInertSession() {
    ClientSession session =
        new ClientSession(
            settings,
            createHello(settings.profile.build()),
            loader,
            null,
            /* manual= */ false,
            createPacker());
    session.monitor.runLocked(
        () ->
            session.endSession(
                "this client was opened by a static initialiser inside a worker, where it runs"
                    + " no tasks: each would start the next. Open it in a method instead"));
    return session;
  }
}
