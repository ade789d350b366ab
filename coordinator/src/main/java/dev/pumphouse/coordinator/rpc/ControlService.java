package dev.pumphouse.coordinator.rpc;

import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import dev.pumphouse.common.protocol.CallId;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.coordinator.auth.AuthInterceptor;
import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.loop.EventLoop;
import dev.pumphouse.proto.AgentInfo;
import dev.pumphouse.proto.BatchCheckpointPage;
import dev.pumphouse.proto.BatchCheckpointQuery;
import dev.pumphouse.proto.ClusterStatus;
import dev.pumphouse.proto.ControlGrpc;
import dev.pumphouse.proto.EmptyMessage;
import dev.pumphouse.proto.FailureGroups;
import dev.pumphouse.proto.Name;
import dev.pumphouse.proto.ScheduleDetail;
import dev.pumphouse.proto.ScheduleInfo;
import dev.pumphouse.proto.ScheduleList;
import dev.pumphouse.proto.ScheduleSpec;
import dev.pumphouse.proto.StopTaskRequest;
import dev.pumphouse.proto.TaskDetail;
import dev.pumphouse.proto.TaskFilter;
import dev.pumphouse.proto.TaskInfo;
import dev.pumphouse.proto.TaskPage;
import dev.pumphouse.proto.TaskQuery;
import dev.pumphouse.proto.ThreadDump;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerInterceptors;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** Forwards each call of control.proto to the core's {@link AdminApi}. */
final class ControlService extends ControlGrpc.ControlImplBase {
  private static final Context.Key<String> CALL_ID = Context.key("call id");

  private final Supplier<EventLoop> loop;

  ControlService(Supplier<EventLoop> loop) {
    this.loop = loop;
  }

  /** Returns this service, with the interceptor that gives each method its call's id. */
  ServerServiceDefinition bindWithCallIds() {
    return ServerInterceptors.intercept(
        this,
        new ServerInterceptor() {
          @Override
          public <I, O> ServerCall.Listener<I> interceptCall(
              ServerCall<I, O> call, Metadata headers, ServerCallHandler<I, O> next) {
            Context context =
                Context.current().withValue(CALL_ID, headers.get(Protocol.CALL_ID_HEADER));
            return Contexts.interceptCall(context, call, headers, next);
          }
        });
  }

  private <T> void forwardQuery(StreamObserver<T> out, Function<AdminApi, T> query) {
    forwardCall(out, leader -> leader.queryAdminApi(query));
  }

  /** A call without an id, as release 0.1.0 sends it, acts each time that it arrives. */
  private <T extends MessageLite> void forwardUpdate(
      StreamObserver<T> out, Parser<T> responseParser, Function<AdminApi, T> update) {
    String header = CALL_ID.get();
    Function<CoordinatorCore, T> operation =
        core ->
            header == null
                ? update.apply(core.getAdminApi())
                : core.callAdminApiOnce(parseCallId(header), responseParser, update);
    forwardCall(out, leader -> leader.callCore(operation));
  }

  private static CallId parseCallId(String header) {
    return CallId.parse(header)
        .orElseThrow(
            () ->
                RequestRejectedException.invalid(
                    "the header " + Protocol.CALL_ID_HEADER.name() + " must be ID AGE_MILLIS"));
  }

  private <T> void forwardCall(
      StreamObserver<T> out, Function<EventLoop, CompletableFuture<T>> call) {
    // With a cancel handler, responding to a cancelled call does not throw on the loop's thread.
    ((ServerCallStreamObserver<T>) out).setOnCancelHandler(() -> {});
    try {
      var unused =
          call.apply(loop.get())
              .whenComplete(
                  (value, rejection) -> {
                    if (rejection == null) {
                      out.onNext(value);
                      out.onCompleted();
                    } else {
                      RpcErrors.failCall(out, rejection);
                    }
                  });
    } catch (RequestRejectedException notLeader) {
      Metadata trailers = new Metadata();
      trailers.put(Protocol.STANDBY_TRAILER, "true");
      out.onError(Status.UNAVAILABLE.withDescription(notLeader.getMessage()).asException(trailers));
    }
  }

  @Override
  public void getStatus(EmptyMessage request, StreamObserver<ClusterStatus> out) {
    forwardQuery(out, AdminApi::getStatus);
  }

  @Override
  public void listTasks(TaskFilter request, StreamObserver<TaskPage> out) {
    forwardQuery(out, admin -> admin.listTasks(request));
  }

  @Override
  public void getTask(TaskQuery request, StreamObserver<TaskDetail> out) {
    forwardQuery(out, admin -> admin.getTask(request));
  }

  @Override
  public void getThreadDump(TaskQuery request, StreamObserver<ThreadDump> out) {
    forwardCall(
        out,
        leader -> {
          CompletableFuture<ThreadDump> dump = new CompletableFuture<>();
          var unused =
              leader
                  .queryAdminApi(
                      admin -> {
                        admin.requestThreadDump(
                            request, dump::complete, dump::completeExceptionally);
                        return true;
                      })
                  .exceptionally(dump::completeExceptionally);
          return dump;
        });
  }

  @Override
  public void listFailures(EmptyMessage request, StreamObserver<FailureGroups> out) {
    forwardQuery(out, AdminApi::listFailureGroups);
  }

  @Override
  public void stopTask(StopTaskRequest request, StreamObserver<TaskInfo> out) {
    forwardUpdate(out, TaskInfo.parser(), admin -> admin.stopTask(request));
  }

  @Override
  public void getLedger(BatchCheckpointQuery request, StreamObserver<BatchCheckpointPage> out) {
    // The page has a checksum of each input, from which a short input can be recovered.
    if (!AuthInterceptor.rejectUnlessClient(out)) {
      forwardQuery(out, admin -> admin.getBatchCheckpoint(request));
    }
  }

  @Override
  public void removeSession(Name request, StreamObserver<EmptyMessage> out) {
    forwardUpdate(out, EmptyMessage.parser(), admin -> admin.removeSession(request.getName()));
  }

  @Override
  public void drainAgent(Name request, StreamObserver<AgentInfo> out) {
    forwardUpdate(out, AgentInfo.parser(), admin -> admin.drainAgent(request.getName()));
  }

  @Override
  public void saveSchedule(ScheduleSpec request, StreamObserver<ScheduleInfo> out) {
    forwardUpdate(out, ScheduleInfo.parser(), admin -> admin.saveSchedule(request));
  }

  @Override
  public void listSchedules(EmptyMessage request, StreamObserver<ScheduleList> out) {
    forwardQuery(out, AdminApi::listSchedules);
  }

  @Override
  public void getSchedule(Name request, StreamObserver<ScheduleDetail> out) {
    forwardQuery(out, admin -> admin.getSchedule(request.getName()));
  }

  @Override
  public void triggerSchedule(Name request, StreamObserver<ScheduleInfo> out) {
    forwardUpdate(out, ScheduleInfo.parser(), admin -> admin.triggerSchedule(request.getName()));
  }

  @Override
  public void pauseSchedule(Name request, StreamObserver<ScheduleInfo> out) {
    forwardUpdate(
        out, ScheduleInfo.parser(), admin -> admin.setSchedulePaused(request.getName(), true));
  }

  @Override
  public void resumeSchedule(Name request, StreamObserver<ScheduleInfo> out) {
    forwardUpdate(
        out, ScheduleInfo.parser(), admin -> admin.setSchedulePaused(request.getName(), false));
  }

  @Override
  public void removeSchedule(Name request, StreamObserver<EmptyMessage> out) {
    forwardUpdate(out, EmptyMessage.parser(), admin -> admin.removeSchedule(request.getName()));
  }
}
