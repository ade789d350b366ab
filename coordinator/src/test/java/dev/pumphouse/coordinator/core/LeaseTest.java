package dev.pumphouse.coordinator.core;

import static dev.pumphouse.coordinator.core.Cluster.LEASE_MILLIS;
import static dev.pumphouse.coordinator.core.FakeClient.newRetryOptions;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.coordinator.core.model.FrameSink;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.proto.AgentFrame;
import dev.pumphouse.proto.AgentMessage;
import dev.pumphouse.proto.Assign;
import dev.pumphouse.proto.Call;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.ToAgentFrame;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Broken streams, expired leases, late messages and restarts. */
class LeaseTest {
  private final Cluster cluster = new Cluster();
  private final FakeClient client = cluster.connectClient();
  private final FakeAgent agent = cluster.connectAgent("one", 1);

  @Test
  void agentThatReconnectsWithinItsLeaseKeepsItsTask() {
    client.submitTasks(newRetryOptions(3, 0), "task");
    FakeAgent idle = cluster.connectAgent("two", 1);
    agent.disconnect();
    cluster.advanceTime(LEASE_MILLIS - 1);

    agent.connect();
    agent.completeTask("task");

    assertThat(idle.listTaskNames()).isEmpty();
    assertThat(client.listOutcomes("task"))
        .extracting(TaskOutcome::getState)
        .containsExactly(State.STATE_COMPLETED);
  }

  @Test
  void taskIsLostWithAReasonWhenItsAgentsLeaseExpires() {
    client.submitTasks("task");
    agent.stopHeartbeats();

    cluster.advanceTime(LEASE_MILLIS + 200);

    assertThat(client.getState("task")).isEqualTo(State.STATE_LOST);
    assertThat(client.explainState("task"))
        .isEqualTo("agent one was silent for its whole lease of 30s");
  }

  @Test
  void lateResultOfAnOldAttemptIsIgnored() {
    client.submitTasks(newRetryOptions(2, 0), "task");
    FakeAgent other = cluster.connectAgent("two", 1);
    agent.disconnect();
    cluster.advanceTime(LEASE_MILLIS + 200);

    agent.connect();
    assertThat(agent.listStoppedAttemptIds())
        .containsExactly(agent.findAttempt("task").attemptId());
    agent.completeTask("task");
    assertThat(client.listOutcomes("task")).isEmpty();

    other.failTask("task");
    assertThat(client.listOutcomes("task"))
        .extracting(TaskOutcome::getState)
        .containsExactly(State.STATE_FAILED);
  }

  @Test
  void framesAndCloseOfASupersededStreamAreIgnored() {
    client.submitTasks("task", "next");
    FrameSink<ToAgentFrame> old = agent.stream;
    AgentFrame requeueFrame =
        AgentFrame.newBuilder().addMessages(AgentMessage.newBuilder().setRequeued(true)).build();

    agent.connect();
    cluster.runTransaction(core -> core.onAgentFrame(old, requeueFrame));
    cluster.runTransaction(core -> core.onAgentClosed(old));
    agent.completeTask("task");

    assertThat(agent.listTaskNames()).containsExactly("next");
  }

  @Test
  void supersededHelloRequeuesNothing() {
    agent.openStream();
    FrameSink<ToAgentFrame> stalled = agent.stream;
    AgentFrame staleHello = agent.buildHello();
    cluster.advanceTime(5000);
    agent.connect();
    client.submitTasks("task");
    FakeAgent idle = cluster.connectAgent("two", 1);

    cluster.runTransaction(core -> core.onAgentFrame(stalled, staleHello));
    agent.completeTask("task");

    assertThat(idle.listTaskNames()).isEmpty();
    assertThat(client.getState("task")).isEqualTo(State.STATE_COMPLETED);
  }

  @Test
  void assignmentThatNeverArrivedSpendsNoAttempt() {
    client.submitTasks("task");
    agent.heldAttempts.clear();

    agent.connect();

    assertThat(agent.findAttempt("task").assign().getAttempt()).isEqualTo(1);
  }

  @Test
  void coordinatorThatWasPausedOrDownRenewsEveryLease() {
    client.submitTasks("task");
    agent.stopHeartbeats();
    client.stopHeartbeats();

    cluster.suspendFor(10 * LEASE_MILLIS);
    cluster.advanceTime(LEASE_MILLIS - 1000);
    cluster.restartAfter(10 * LEASE_MILLIS);
    cluster.advanceTime(LEASE_MILLIS - 1000);

    assertThat(client.explainState("task"))
        .isEqualTo("it is running on one, which is disconnected");
  }

  @Test
  void wallClockJumpExpiresNoLease() {
    client.submitTasks("task");
    agent.stopHeartbeats();

    cluster.shiftWallClock(600_000);
    cluster.advanceTime(1000);

    assertThat(client.explainState("task")).isEqualTo("it is running on one");
  }

  @Test
  void cancelReachesAnAgentThatReconnectsAfterARestart() {
    client.submitTasks("task");
    agent.disconnect();
    client.cancelTask("task");
    cluster.restartAfter(1000);

    agent.connect();

    assertThat(agent.listStoppedAttemptIds())
        .containsExactly(agent.findAttempt("task").attemptId());
  }

  @Test
  void attemptsAreCountedAcrossRestarts() {
    client.submitTasks(newRetryOptions(3, 100), "task");

    for (int attempt = 1; attempt <= 3; attempt++) {
      assertThat(agent.findAttempt("task").assign().getAttempt()).isEqualTo(attempt);
      agent.failTask("task");
      cluster.compactJournal();
      cluster.restartAfter(1000);
      agent.connect();
    }

    assertThat(client.getState("task")).isEqualTo(State.STATE_FAILED);
  }

  @Test
  void anonymousSessionEndsWithItsLeaseAndANamedSessionSurvives() {
    FakeClient named = cluster.connectClient("nightly");
    client.submitTasks("running", "queued");
    named.submitTasks("kept");
    client.disconnect();
    named.disconnect();

    cluster.advanceTime(LEASE_MILLIS + 200);

    assertThat(agent.listStoppedAttemptIds())
        .containsExactly(agent.findAttempt("running").attemptId());
    assertThat(client.getState("queued")).isEqualTo(State.STATE_CANCELLED);
    assertThat(named.getState("kept")).isEqualTo(State.STATE_QUEUED);
  }

  @Test
  void callThatADeadClientMayHaveSeenIsNotDeliveredAgain() {
    FakeClient first = cluster.connectClient("nightly");
    first.submitTasks("task");
    agent.callHandler("task", 1);
    cluster.restartAfter(1000);
    FakeClient second = cluster.connectClient("nightly");
    agent.connect();

    agent.callHandler("task", 1);
    agent.callHandler("task", 2);

    assertThat(second.listCalls()).extracting(Call::getNumber).containsExactly(2L);
    assertThat(agent.listReplies())
        .singleElement()
        .extracting(reply -> reply.getFailure().getMessage())
        .asString()
        .startsWith("outcome unknown");
  }

  @Test
  void callWithNoClientAttachedFailsAtItsDeadline() {
    FakeClient named = cluster.connectClient("nightly");
    named.submitTasks("task");
    named.close();
    agent.callHandler("task", 1);

    cluster.advanceTime(4999);
    assertThat(agent.listReplies()).isEmpty();
    cluster.advanceTime(200);

    assertThat(agent.listReplies())
        .singleElement()
        .extracting(reply -> reply.getFailure().getMessage())
        .asString()
        .startsWith("no client was attached");
  }

  @Test
  void attemptIdThatAnAgentHoldsFromALostStoreIsNeverIssued() {
    agent.heldAttempts.add(new FakeAgent.HeldAttempt(500, 0, "old", Assign.getDefaultInstance()));
    agent.connect();
    client.submitTasks("first", "second");
    assertThat(agent.listStoppedAttemptIds()).containsExactly(500L);
    assertThat(agent.findAttempt("first").attemptId()).isEqualTo(501);

    cluster.restartAfter(0);
    FakeAgent other = cluster.connectAgent("two", 1);

    assertThat(other.findAttempt("second").attemptId()).isEqualTo(502);
  }

  @Test
  void peersConnectAgainToLearnANewAddressAndKeepTheirTasks() {
    Cluster pair = new Cluster();
    pair.runTransaction(core -> core.setAdvertisedAddresses(List.of("leader:1", "retired:1")));
    FakeAgent runner = pair.connectAgent("one", 1);
    FakeClient submitter = pair.connectClient();
    submitter.submitTasks("running");

    pair.runTransaction(core -> core.setAdvertisedAddresses(List.of("leader:1")));
    assertThat(runner.rejection).isNull();

    pair.runTransaction(core -> core.setAdvertisedAddresses(List.of("leader:1", "standby:1")));
    assertThat(List.of(runner.rejection, submitter.rejection))
        .allMatch(reason -> reason.getKind() == RequestRejectedException.Kind.TRY_AGAIN);
    runner.connect();
    submitter.connect();
    runner.completeTask("running");
    assertThat(submitter.getState("running")).isEqualTo(State.STATE_COMPLETED);
  }
}
