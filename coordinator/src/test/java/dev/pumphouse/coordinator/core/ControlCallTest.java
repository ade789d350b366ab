package dev.pumphouse.coordinator.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import dev.pumphouse.common.protocol.CallId;
import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.proto.CommandSpec;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.EmptyMessage;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.ScheduleInfo;
import dev.pumphouse.proto.ScheduleSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A control call acts once for each id. */
class ControlCallTest {
  private final Cluster cluster = new Cluster();

  @BeforeEach
  void addSchedule() {
    saveSchedule("true");
  }

  private void saveSchedule(String program) {
    cluster.callAdminApi(
        admin ->
            admin.saveSchedule(
                ScheduleSpec.newBuilder()
                    .setName("report")
                    .setEveryMillis(3_600_000)
                    .setDefinition(Definition.newBuilder().setKind(Kind.KIND_COMMAND))
                    .setArgument(
                        CommandSpec.newBuilder().addArguments(program).build().toByteString())
                    .build()));
  }

  @CanIgnoreReturnValue
  private <T extends MessageLite> T callOnce(
      CallId id, Parser<T> parser, Function<AdminApi, T> operation) {
    List<T> response = new ArrayList<>();
    cluster.runTransaction(core -> response.add(core.callAdminApiOnce(id, parser, operation)));
    return response.get(0);
  }

  @CanIgnoreReturnValue
  private ScheduleInfo triggerSchedule(String id, long ageMillis) {
    return callOnce(
        new CallId(id, ageMillis), ScheduleInfo.parser(), admin -> admin.triggerSchedule("report"));
  }

  private boolean isTriggerQueued() {
    return cluster
        .callAdminApi(admin -> admin.getSchedule("report"))
        .getSchedule()
        .getTriggerQueued();
  }

  @Test
  void resentTriggerStartsNoSecondRunAfterARestartOrASnapshot() {
    ScheduleInfo response = triggerSchedule("first", 0);

    assertThat(triggerSchedule("first", 1)).isEqualTo(response);
    cluster.restartAfter(1000);
    assertThat(triggerSchedule("first", 1000)).isEqualTo(response);
    cluster.compactJournal();
    cluster.restartAfter(1000);
    assertThat(triggerSchedule("first", 2000)).isEqualTo(response);
    assertThat(isTriggerQueued()).isFalse();

    triggerSchedule("second", 0);
    assertThat(isTriggerQueued()).isTrue();
  }

  @Test
  void resentRemovalSucceedsAndSparesANewScheduleOfThatName() {
    callOnce(
        new CallId("removal", 0), EmptyMessage.parser(), admin -> admin.removeSchedule("report"));
    saveSchedule("false");

    callOnce(
        new CallId("removal", 1), EmptyMessage.parser(), admin -> admin.removeSchedule("report"));

    assertThat(cluster.callAdminApi(AdminApi::listSchedules).getSchedulesList()).hasSize(1);
  }

  @Test
  void resentCallThatMayHaveBeenEvictedIsAbortedAndNotRepeated() {
    triggerSchedule("evicted", 0);
    cluster.suspendFor(10);
    for (int index = 0; index < 6000; index++) {
      boolean paused = index % 2 == 0;
      callOnce(
          new CallId("pause-" + index, 0),
          ScheduleInfo.parser(),
          admin -> admin.setSchedulePaused("report", paused));
    }
    cluster.compactJournal();
    cluster.restartAfter(1000);

    assertThatThrownBy(() -> triggerSchedule("evicted", 1010))
        .isInstanceOfSatisfying(
            RequestRejectedException.class,
            rejection ->
                assertThat(rejection.getKind()).isEqualTo(RequestRejectedException.Kind.ABORTED));
    assertThat(isTriggerQueued()).isFalse();

    triggerSchedule("never-arrived", 500);
    assertThat(isTriggerQueued()).isTrue();
  }
}
