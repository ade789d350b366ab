package dev.pumphouse.coordinator.auth;

import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.transport.Role;
import dev.pumphouse.common.transport.Ticket;
import dev.pumphouse.proto.AgentsGrpc;
import dev.pumphouse.proto.BlobsGrpc;
import dev.pumphouse.proto.ControlGrpc;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Rejects a call, before its body is read, unless its ticket's role permits the method. */
public final class AuthInterceptor implements ServerInterceptor {
  /** The default applies to an embedded cluster, which has no tickets and no interceptor. */
  private static final Context.Key<Role> CALLER_ROLE = Context.keyWithDefault("role", Role.CLIENT);

  /** The ticket, without addresses, that authorized each call. */
  private final Map<RevocableServerCall<?, ?>, Ticket> activeCalls = new ConcurrentHashMap<>();

  private ClusterCredentials credentials;

  public AuthInterceptor(ClusterCredentials credentials) {
    this.credentials = credentials;
  }

  /** Revokes the active calls whose secret or certificate differs from that of {@code next}. */
  public void updateCredentials(ClusterCredentials next) {
    // Under the lock, so that each call that the old credentials authorized is in activeCalls.
    synchronized (this) {
      credentials = next;
    }
    activeCalls.forEach(
        (call, ticket) -> {
          if (!next.createTicket(ticket.role(), List.of()).equals(ticket)) {
            call.revoke(
                Status.UNAUTHENTICATED.withDescription(
                    "the " + ticket.role().getLabel() + " ticket has been replaced"));
          }
        });
  }

  @Override
  public <I, O> ServerCall.Listener<I> interceptCall(
      ServerCall<I, O> call, Metadata headers, ServerCallHandler<I, O> next) {
    RevocableServerCall<I, O> revocableCall = new RevocableServerCall<>(call);
    try {
      Context context =
          Context.current().withValue(CALLER_ROLE, authorizeCall(revocableCall, headers));
      return revocableCall.wrapListener(
          Contexts.interceptCall(context, revocableCall, headers, next),
          () -> activeCalls.remove(revocableCall));
    } catch (StatusException rejection) {
      call.close(rejection.getStatus(), new Metadata());
      return new ServerCall.Listener<>() {};
    }
  }

  /**
   * Guards a request that reads a session's values. Fails the current call and returns true unless
   * the caller has the client ticket.
   */
  public static boolean rejectUnlessClient(StreamObserver<?> responses) {
    Role role = CALLER_ROLE.get();
    if (role != Role.CLIENT) {
      responses.onError(createPermissionDenied(Role.CLIENT, role).asException());
    }
    return role != Role.CLIENT;
  }

  private static Status createPermissionDenied(Role required, Role actual) {
    return Status.PERMISSION_DENIED.withDescription(
        "the coordinator rejected the ticket: this needs the "
            + required.getLabel()
            + " ticket, not the "
            + actual.getLabel()
            + " ticket");
  }

  private synchronized Role authorizeCall(RevocableServerCall<?, ?> call, Metadata headers)
      throws StatusException {
    MethodDescriptor<?, ?> method = call.getMethodDescriptor();
    String header = headers.get(Protocol.SECRET_HEADER);
    if (header == null || !header.startsWith(Protocol.SECRET_PREFIX)) {
      throw Status.UNAUTHENTICATED
          .withDescription("the coordinator requires a ticket")
          .asException();
    }
    Optional<Role> role = credentials.findRole(header.substring(Protocol.SECRET_PREFIX.length()));
    if (role.isEmpty()) {
      throw Status.UNAUTHENTICATED
          .withDescription(
              "the coordinator rejected the ticket: its secret is wrong or has been replaced")
          .asException();
    }
    String version = headers.get(Protocol.VERSION_HEADER);
    // Generic gRPC health probes send no version header.
    boolean isHealthCheck = HealthGrpc.SERVICE_NAME.equals(method.getServiceName());
    if (!Protocol.VERSION.equals(version) && !(isHealthCheck && version == null)) {
      throw Status.FAILED_PRECONDITION
          .withDescription(
              "the coordinator uses protocol version "
                  + Protocol.VERSION
                  + ", and this peer "
                  + (version == null ? "sent no version" : "uses " + version)
                  + ": upgrade the older one")
          .asException();
    }
    if (!isHealthCheck && !isMethodAllowed(role.get(), method)) {
      throw createPermissionDenied(
              isMethodAllowed(Role.CLIENT, method) ? Role.CLIENT : Role.AGENT, role.get())
          .asException();
    }
    activeCalls.put(call, credentials.createTicket(role.get(), List.of()));
    return role.get();
  }

  private static boolean isMethodAllowed(Role role, MethodDescriptor<?, ?> method) {
    boolean isAgentService = AgentsGrpc.SERVICE_NAME.equals(method.getServiceName());

    return switch (role) {
      case CLIENT -> !isAgentService;
      case AGENT ->
          isAgentService
              || method
                  .getFullMethodName()
                  .equals(BlobsGrpc.getDownloadMethod().getFullMethodName());
      case READONLY ->
          ControlGrpc.SERVICE_NAME.equals(method.getServiceName()) && Protocol.isQuery(method);
    };
  }
}
