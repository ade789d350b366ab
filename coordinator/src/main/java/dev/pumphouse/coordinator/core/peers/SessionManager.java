package dev.pumphouse.coordinator.core.peers;

import static dev.pumphouse.coordinator.core.state.Transaction.newChangeBuilder;
import static java.util.Objects.requireNonNull;

import dev.pumphouse.coordinator.core.connections.ClientConnection;
import dev.pumphouse.coordinator.core.connections.OwnerPresence;
import dev.pumphouse.coordinator.core.connections.TaskEventForwarder;
import dev.pumphouse.coordinator.core.model.FrameSink;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.core.model.RequestValidator;
import dev.pumphouse.coordinator.core.placement.OwnerPlacement;
import dev.pumphouse.coordinator.core.state.Session;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.coordinator.core.state.TaskState;
import dev.pumphouse.proto.Change;
import dev.pumphouse.proto.ClientEvent;
import dev.pumphouse.proto.ClientFrame;
import dev.pumphouse.proto.ClientHello;
import dev.pumphouse.proto.ClientWelcome;
import dev.pumphouse.proto.ToClientFrame;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Attaches clients to sessions, and detaches the clients whose lease has expired. */
public final class SessionManager extends PeerManager<ToClientFrame, ClientConnection> {

  /**
   * How long a disconnected client may take to reconnect, before a waiting client gets its session.
   */
  private static final long RECONNECT_GRACE_MILLIS = 5000;

  private final ClientRequestHandler requests = new ClientRequestHandler(context);

  /** The closed clients that wait for their session's workers to exit. */
  private final Set<ClientConnection> unconfirmedClients = new LinkedHashSet<>();

  /** The clients that have missed more outcomes than have been resent so far. */
  private final Set<ClientConnection> backloggedClients = new LinkedHashSet<>();

  public SessionManager(PeerContext context) {
    super(context);
  }

  public void onFrame(FrameSink<ToClientFrame> sink, ClientFrame frame) {
    ClientConnection connection = connections.get(sink);
    try {
      if (connection == null && frame.hasHello()) {
        admitClient(sink, frame.getHello());
      } else if (connection != null) {
        OwnerPresence.of(connection.session).lastReceivedAtMillis =
            context.clock().getMonotonicMillis();
        if (!connection.closeRequested && requests.handleFrame(connection, frame)) {
          connection.closeRequested = true;
          unconfirmedClients.add(connection);
          detachClient(connection.session, /* expired= */ false);
        }
        connection.recordReceivedFrame(
            frame.getMessagesCount(), frame.getSequence(), frame.getSentAt());
        sendCapacity(connection);
      }
    } catch (RequestRejectedException rejection) {
      closeConnection(sink, rejection);
    }
  }

  @Override
  void onDisconnected(ClientConnection connection) {
    OwnerPresence.of(connection.session).client = null;
    unconfirmedClients.remove(connection);
    backloggedClients.remove(connection);
  }

  private void closeClientOf(Session session, RequestRejectedException reason) {
    ClientConnection client = OwnerPresence.of(session).client;
    if (client != null) {
      closeConnection(client.sink, reason);
    }
  }

  private void admitClient(FrameSink<ToClientFrame> sink, ClientHello hello) {
    boolean lacksCommits = !context.history().containsPosition(hello.getPosition());
    boolean restored = lacksCommits || hello.getRestoreUnfinished();
    // Only a restore opens a session again. One that has ended since may have run unacknowledged
    // submits.
    Session existing = lacksCommits ? findRestoredSession(hello) : findSessionToAttach(hello);
    if (existing == null) {
      context.memory().checkNewSession(hello);
    } else {
      context
          .memory()
          .checkResidentBytes(
              "the worker profile",
              (long) hello.getProfile().getSerializedSize()
                  - existing.getProfile().getSerializedSize());
      closeClientOf(existing, RequestRejectedException.superseded());
    }
    if (existing == null
        || restored
        || !existing.isLeased()
        || !existing.hello.getClientId().equals(hello.getClientId())) {
      // A session that the backup lacks keeps its id, unless the id has been issued again.
      long id =
          existing == null
              ? Math.max(context.state().nextOwnerId, hello.getSession())
              : existing.id;
      ClientHello stored = restored ? hello : hello.toBuilder().clearPosition().build();
      context.transaction().write(Change.newBuilder().setSession(id).setAttached(stored));
    }
    Session session = requireNonNull(context.state().findSessionByClientId(hello.getClientId()));
    ClientWelcome welcome =
        ClientWelcome.newBuilder()
            .setSession(session.id)
            .setLeaseSettings(context.leases().toLeaseSettings())
            .setSequence(session.clientSequence)
            .setNextNumber(session.nextNumber)
            .setMaxDefinitionBytes(context.leases().limits.getMaxDefinitionTableBytes())
            .setCounts(OwnerPlacement.of(session).countTasks())
            .setRestored(restored)
            .addAllKnownTasks(restored ? listKnownTasks(session) : List.of())
            .build();
    ClientConnection connection =
        new ClientConnection(sink, context.flushScheduler(), session, welcome);
    connections.put(sink, connection);
    OwnerPresence presence = OwnerPresence.of(session);
    presence.client = connection;
    presence.lastReceivedAtMillis = context.clock().getMonotonicMillis();
    context.queues().updateRanks(session);
    context.queues().warmWorkers.requestUpdate();
    if (existing != null) {
      resendMissedEvents(connection, restored ? 0 : hello.getOutcomesReceived());
    }
    sendCapacity(connection);
  }

  /** Returns the session that {@code hello} attaches to, or null if it opens a new session. */
  private @Nullable Session findSessionToAttach(ClientHello hello) {
    Session own = context.state().findSessionByClientId(hello.getClientId());
    if (own != null && (hello.getSession() == 0 || hello.getSession() == own.id)) {
      return own;
    }
    String name = hello.getSessionName();
    if (hello.getSession() != 0) {
      throw RequestRejectedException.conflict(
          name.isEmpty()
              ? "the session has ended, and its tasks were stopped: this client was disconnected"
                  + " for longer than its lease"
              : "session \""
                  + name
                  + "\" was removed, or taken by another client while this client was"
                  + " disconnected");
    }
    RequestValidator.checkHello(hello);
    Session named = context.state().findSessionByName(name);
    if (named != null
        && (OwnerPresence.of(named).isAttached()
            || (hello.getWaitsForSession() && mayHolderReconnect(named)))) {
      throw new RequestRejectedException(
          hello.getWaitsForSession()
              ? RequestRejectedException.Kind.SESSION_HELD
              : RequestRejectedException.Kind.CONFLICT,
          "session \"" + name + "\" is held by another client: " + named.hello.getDescription());
    }
    return named;
  }

  /**
   * Like {@link #findSessionToAttach}, for a client that has seen commits which the store lacks.
   */
  private @Nullable Session findRestoredSession(ClientHello hello) {
    Session own = context.state().findSessionByClientId(hello.getClientId());
    if (own != null) {
      return own;
    }
    RequestValidator.checkNumber("ClientHello.session", hello.getSession());
    RequestValidator.checkHello(hello);
    Session named = context.state().findSessionByName(hello.getSessionName());
    // Another client may have used the task numbers of this one since the restore.
    if (named != null
        && (named.id != hello.getSession()
            || named.nextNumber > hello.getFirstNumber()
            || OwnerPresence.of(named).client != null)) {
      throw RequestRejectedException.conflict(
          "the coordinator was restored from a backup, and another client has since taken session"
              + " \""
              + named.getName()
              + "\"");
    }
    return named;
  }

  private static List<Long> listKnownTasks(Session session) {
    return session
        .streamTasks()
        .filter(task -> !task.hasEnded() || task.getState() == TaskState.UNREAD)
        .map(task -> task.number)
        .toList();
  }

  /**
   * A waiting client polls, so it would win the session at its holder's first broken connection.
   */
  private boolean mayHolderReconnect(Session session) {
    return session.isLeased()
        && context.clock().getMonotonicMillis() - OwnerPresence.of(session).lastReceivedAtMillis
            < RECONNECT_GRACE_MILLIS;
  }

  private void resendMissedEvents(ClientConnection connection, long receivedOutcomeSequence) {
    Session session = connection.session;
    for (Task task : listAssignedTasks(session)) {
      TaskEventForwarder.resendActivity(task);
      TaskEventForwarder.resynchronizeOutput(task);
    }
    List<Task> missedTasks =
        session
            .streamTasks()
            .filter(task -> task.getState() == TaskState.UNREAD)
            .filter(task -> task.outcomeSequence > receivedOutcomeSequence)
            .sorted(Comparator.comparingLong(task -> task.outcomeSequence))
            .toList();
    connection.resendOutcomes(missedTasks, context.leases().limits.getMaxBulkTaskCount());
    backloggedClients.add(connection);
    context.calls().onClientChanged(session);
  }

  /** Lets each client that has missed outcomes get more of them in this transaction. */
  public void continueResends() {
    backloggedClients.removeIf(connection -> !connection.hasBacklog());
    for (ClientConnection connection : backloggedClients) {
      if (!connection.sink.isCongested()) {
        connection.requestFlush();
      }
    }
  }

  /** Whether the next transaction must begin at once, for {@link #continueResends}. */
  public boolean hasDueResends() {
    return !backloggedClients.isEmpty()
        && backloggedClients.stream()
            .anyMatch(connection -> connection.hasBacklog() && !connection.sink.isCongested());
  }

  private static List<Task> listAssignedTasks(Session session) {
    return session.streamTasks().filter(task -> task.getState() == TaskState.ASSIGNED).toList();
  }

  private void detachClient(Session session, boolean expired) {
    context.queues().warmWorkers.requestUpdate();
    if (session.isNamed()) {
      context
          .transaction()
          .write(newChangeBuilder(session).setDetached(true).setDropCode(!expired));
      listAssignedTasks(session).forEach(TaskEventForwarder::resynchronizeOutput);
      context.lifecycle().dropWorkersIfIdle(session);
    } else if (expired) {
      context.lifecycle().expireSession(session);
    } else {
      context.lifecycle().closeOwner(session);
    }
    context.calls().onClientChanged(session);
  }

  private void sendCapacity(ClientConnection connection) {
    connection.sendCapacityIfChanged(
        context.memory().isFull(connection.session), context.queues().getSlotCount());
  }

  /** Confirms each close request whose session has no process left to wait for. */
  public void confirmClosedSessions() {
    unconfirmedClients.removeIf(
        connection -> {
          Session session = connection.session;
          boolean confirmed =
              (session.isNamed() || session.liveTaskCount == 0)
                  && !OwnerPresence.of(session).isDroppingWorkers();
          if (confirmed) {
            connection.send(ClientEvent.newBuilder().setClosed(true).build());
          }
          return confirmed;
        });
  }

  public void renewLeases() {
    for (Session session : context.state().listSessions()) {
      OwnerPresence.of(session).lastReceivedAtMillis = context.clock().getMonotonicMillis();
    }
  }

  /** Detaches the clients whose lease has expired, and keeps the other connections alive. */
  public void checkLeases() {
    for (Session session : context.state().listSessions()) {
      context.calls().failExpiredCalls(session);
      OwnerPresence presence = OwnerPresence.of(session);
      if (session.isLeased()
          && context.leases().hasExpired(presence.lastReceivedAtMillis, presence.client != null)) {
        closeClientOf(session, RequestRejectedException.tryAgain("the client's lease expired"));
        detachClient(session, /* expired= */ true);
      }
    }
    for (ClientConnection connection : connections.values()) {
      sendCapacity(connection);
      connection.keepAlive(context.leases().limits.getHeartbeatMillis());
    }
  }
}
