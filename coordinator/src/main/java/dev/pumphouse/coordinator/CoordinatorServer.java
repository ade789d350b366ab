package dev.pumphouse.coordinator;

import com.google.common.io.Closer;
import dev.pumphouse.common.transport.Address;
import dev.pumphouse.common.util.DirectoryLock;
import dev.pumphouse.coordinator.auth.ClusterCredentials;
import dev.pumphouse.coordinator.auth.TicketWriter;
import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.loop.EventLoop;
import dev.pumphouse.coordinator.rpc.GrpcServer;
import dev.pumphouse.coordinator.rpc.GrpcServices;
import dev.pumphouse.coordinator.store.StoreException;
import dev.pumphouse.coordinator.store.sql.Database;
import dev.pumphouse.proto.ClusterStatus;
import dev.pumphouse.proto.Counts;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A networked coordinator. On a shared store it is a standby whenever it is not the leader. */
public final class CoordinatorServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(CoordinatorServer.class);
  private static final double HEAP_FRACTION = 0.66;
  private static final long SETTINGS_POLL_MILLIS = 500;

  public enum LeadershipState {
    LEADING,
    STANDING_BY,
    /** The coordinator cannot lead: it is starting or stopping, or its store is unresponsive. */
    UNREADY
  }

  private final CoordinatorOptions options;
  private final CoordinatorLimits limits;
  private final Closer resources = Closer.create();
  private final CompletableFuture<Void> termination = new CompletableFuture<>();
  private final OutcomeCounter outcomes = new OutcomeCounter();
  private volatile List<Address> addresses = List.of();
  private volatile @Nullable EventLoop leaderLoop;
  private volatile boolean standingBy;
  private volatile LongConsumer commitTimer = nanos -> {};

  private CoordinatorServer(CoordinatorOptions options) {
    this.options = options;
    this.limits = LeaderTerm.createLimits(options.lease(), HEAP_FRACTION);
  }

  /** Returns once the server is listening and the tickets are written. */
  public static CoordinatorServer start(CoordinatorOptions options)
      throws IOException, InterruptedException {
    CoordinatorServer coordinator = new CoordinatorServer(options);
    try {
      coordinator.startServices();
      return coordinator;
    } catch (IOException | InterruptedException | RuntimeException e) {
      coordinator.close();
      throw e;
    }
  }

  private void startServices() throws IOException, InterruptedException {
    resources.register(DirectoryLock.acquire(options.dataDirectory(), "coordinator"));
    // An unshared store is replayed, and thereby verified, before anything is written to it.
    LeaderTerm unsharedTerm =
        options.store().isShared()
            ? null
            : resources.register(LeaderTerm.begin(options.store(), limits, () -> {}));
    GrpcServices services = resources.register(new GrpcServices(options.dataDirectory()));
    try (Database database = Database.open(options.store(), /* readOnly= */ false)) {
      ClusterCredentials credentials =
          ClusterCredentials.loadOrCreate(database, options.dataDirectory());
      GrpcServer server =
          resources.register(new GrpcServer(options.listen(), services, credentials));
      TicketWriter ticketWriter =
          new TicketWriter(
              options.ticketDirectory(),
              options.agentTicket(),
              resolveOwnAddresses(server.getPort()));
      addresses = ticketWriter.refreshAddresses(database);
      if (unsharedTerm == null) {
        resources.register(
            new RetryLoop(
                "election",
                () -> leadOneTerm(services, server),
                termination::completeExceptionally));
      } else {
        leadUnsharedStore(services, server, unsharedTerm);
      }
      ticketWriter.writeChangedTickets(credentials, addresses);
      resources.register(
          new RetryLoop(
              "tickets",
              () -> pollSettings(server, ticketWriter),
              termination::completeExceptionally));
    }
  }

  private List<Address> resolveOwnAddresses(int port) throws IOException {
    if (!options.advertise().isEmpty()) {
      return options.advertise();
    }
    if (!options.listen().toSocketAddress().getAddress().isAnyLocalAddress()) {
      return List.of(new Address(options.listen().host(), port));
    }
    try {
      return List.of(new Address(InetAddress.getLocalHost().getHostName(), port));
    } catch (UnknownHostException e) {
      throw new IOException(
          "the local host name does not resolve: pass --advertise HOST:PORT for the tickets", e);
    } catch (IllegalArgumentException e) {
      throw new IOException(e.getMessage() + ": pass --advertise HOST:PORT for the tickets", e);
    }
  }

  /** An unshared store has only one term, so a failure of {@code term} is fatal. */
  private void leadUnsharedStore(GrpcServices services, GrpcServer server, LeaderTerm term) {
    EventLoop loop = term.getEventLoop();
    setTerm(services, server, term);
    var unused =
        loop.getTermination()
            .exceptionally(
                failure -> {
                  termination.completeExceptionally(failure);
                  return null;
                });
  }

  private void leadOneTerm(GrpcServices services, GrpcServer server) throws InterruptedException {
    try (LeaderTerm term = LeaderTerm.begin(options.store(), limits, this::enterStandby)) {
      setTerm(services, server, term);
      LOG.info("Leading");
      term.getEventLoop().getTermination().get();
    } catch (ExecutionException e) {
      if (!(e.getCause() instanceof StoreException)) {
        throw new IllegalStateException("the coordinator failed: " + e.getCause(), e.getCause());
      }
    } finally {
      setTerm(services, server, null);
    }
  }

  private void enterStandby() {
    standingBy = true;
    LOG.info("Standing by: another coordinator leads");
  }

  private void setTerm(GrpcServices services, GrpcServer server, @Nullable LeaderTerm term) {
    if (term != null) {
      term.reportCommits(outcomes, nanos -> commitTimer.accept(nanos));
    }
    EventLoop loop = term == null ? null : term.getEventLoop();
    leaderLoop = loop;
    standingBy = false;
    advertiseAddresses();
    services.setEventLoop(loop);
    server.setServing(loop != null);
  }

  /** Applies the settings that other processes write: rotated credentials and standby addresses. */
  private void pollSettings(GrpcServer server, TicketWriter ticketWriter)
      throws IOException, InterruptedException {
    try (Database database = Database.open(options.store(), /* readOnly= */ false)) {
      Map<String, String> lastSettings = Map.of();
      for (ClusterCredentials credentials = null; ; Thread.sleep(SETTINGS_POLL_MILLIS)) {
        Map<String, String> settings = database.readSettings();
        if (credentials == null || !settings.equals(lastSettings)) {
          credentials = ClusterCredentials.loadOrCreate(database, options.dataDirectory());
          server.updateCredentials(credentials);
          lastSettings = settings;
        }
        List<Address> current = ticketWriter.refreshAddresses(database);
        if (!current.equals(addresses)) {
          addresses = current;
          advertiseAddresses();
        }
        ticketWriter.writeChangedTickets(credentials, current);
      }
    }
  }

  private void advertiseAddresses() {
    EventLoop loop = leaderLoop;
    if (loop != null) {
      loop.postEvent(
          core -> core.setAdvertisedAddresses(addresses.stream().map(Address::toString).toList()));
    }
  }

  /** Returns the addresses in this coordinator's tickets. */
  public List<Address> getAddresses() {
    return addresses;
  }

  public LeadershipState getLeadershipState() {
    EventLoop loop = leaderLoop;
    if (loop != null && loop.isResponsive()) {
      return LeadershipState.LEADING;
    }
    return standingBy ? LeadershipState.STANDING_BY : LeadershipState.UNREADY;
  }

  /** The returned future fails unless this coordinator is the leader. */
  public CompletableFuture<ClusterStatus> getStatus() {
    EventLoop loop = leaderLoop;
    return loop == null
        ? CompletableFuture.failedFuture(
            new IllegalStateException("this coordinator is not the leader"))
        : loop.queryAdminApi(AdminApi::getStatus);
  }

  /** Counts the tasks that have ended while this process led. No count ever decreases. */
  public Counts getOutcomeCounts() {
    return outcomes.getCounts();
  }

  /** {@code timer} receives each commit's duration in nanoseconds, on the thread that committed. */
  public void setCommitTimer(LongConsumer timer) {
    commitTimer = timer;
  }

  /** Completes when the coordinator is closed, or exceptionally after a fatal failure. */
  public CompletableFuture<Void> getTermination() {
    return termination;
  }

  @Override
  public synchronized void close() {
    try {
      resources.close();
    } catch (IOException | RuntimeException e) {
      LOG.warn("Cannot release a resource of the coordinator", e);
    }
    termination.complete(null);
  }
}
