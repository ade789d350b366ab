package dev.pumphouse.coordinator.core.peers;

import static dev.pumphouse.coordinator.core.state.Transaction.newChangeBuilder;

import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.coordinator.core.connections.AgentPresence;
import dev.pumphouse.coordinator.core.connections.ClientConnection;
import dev.pumphouse.coordinator.core.connections.OwnerPresence;
import dev.pumphouse.coordinator.core.connections.TaskEventForwarder;
import dev.pumphouse.coordinator.core.model.RequestRejectedException;
import dev.pumphouse.coordinator.core.model.RequestValidator;
import dev.pumphouse.coordinator.core.state.Agent;
import dev.pumphouse.coordinator.core.state.Batch;
import dev.pumphouse.coordinator.core.state.BoundDefinition;
import dev.pumphouse.coordinator.core.state.Session;
import dev.pumphouse.coordinator.core.state.Task;
import dev.pumphouse.coordinator.core.state.TaskState;
import dev.pumphouse.proto.BatchSpec;
import dev.pumphouse.proto.ClientFrame;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Define;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Publish;
import dev.pumphouse.proto.Submit;
import dev.pumphouse.proto.TaskAttributes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Validates and executes the messages of an attached client. */
record ClientRequestHandler(PeerContext context) {
  /** Well above what {@link dev.pumphouse.common.protocol.DefinitionTable} lets a client hold. */
  private static final int MAX_DEFINITIONS = 4096;

  /** Returns whether the client asks to close. */
  boolean handleFrame(ClientConnection connection, ClientFrame frame) {
    Session session = connection.session;
    List<ClientMessage> messages = frame.getMessagesList();
    for (int index = 0; index < messages.size(); index++) {
      try {
        handleMessage(session, messages.get(index), frame.getSentAt());
      } catch (RequestRejectedException rejection) {
        storeSequenceBefore(session, frame, index);
        throw rejection;
      }
    }
    // A reply changes no stored state and is idempotent, so its sequence need not be stored.
    if (!messages.stream().allMatch(message -> message.hasReply() || message.hasOutputAck())) {
      context.transaction().write(newChangeBuilder(session).setClientAdvanced(frame.getSequence()));
      connection.requestFlush();
    }
    return messages.stream().anyMatch(ClientMessage::hasClose);
  }

  /**
   * Stores the sequence of the messages before {@code rejectedIndex}, which have been applied. A
   * client that misses the rejection would otherwise send them again.
   */
  private void storeSequenceBefore(Session session, ClientFrame frame, int rejectedIndex) {
    long sequence =
        frame.getSequence()
            - frame.getMessagesList().stream()
                .skip(rejectedIndex)
                .mapToLong(message -> Math.max(1, message.getSubmit().getArgumentsCount()))
                .sum();
    if (sequence > session.clientSequence) {
      context.transaction().write(newChangeBuilder(session).setClientAdvanced(sequence));
    }
  }

  private void handleMessage(Session session, ClientMessage message, long sentAt) {
    switch (message.getMessageCase()) {
      case SUBMIT -> handleSubmit(session, recordUnsentTime(message.getSubmit(), sentAt));
      case DEFINE -> handleDefine(session, message.getDefine());
      case OUTCOME_ACK ->
          context
              .transaction()
              .write(newChangeBuilder(session).setAcknowledged(message.getOutcomeAck()));
      case REDELIVER -> {
        Task task = session.findTask(message.getRedeliver());
        if (task != null && task.getState() == TaskState.UNREAD) {
          redeliverOutcome(task);
        }
      }
      case STOP -> {
        Task task = session.findTask(message.getStop().getTask());
        if (task != null) {
          context.lifecycle().stopTask(task, message.getStop().getSpec());
        }
      }
      case OUTPUT_ACK -> {
        Task task = session.findTask(message.getOutputAck().getTask());
        if (task != null && task.attemptId == message.getOutputAck().getAttemptId()) {
          TaskEventForwarder.forwardOutputAck(task, message.getOutputAck());
        }
      }
      case PUBLISH -> handlePublish(session, message.getPublish());
      case REPLY -> context.calls().routeReply(session, message.getReply());
      case MAX_WORKERS -> {
        context
            .transaction()
            .write(newChangeBuilder(session).setMaxWorkers(message.getMaxWorkers()));
        context.queues().updateRanks(session);
      }
      case FORGET_BATCH -> {
        Batch batch = session.findBatchByName(message.getForgetBatch());
        if (batch != null && batch.isNamed() && batch.openTaskCount == 0) {
          context
              .transaction()
              .write(newChangeBuilder(session).setBatchForgotten(message.getForgetBatch()));
        }
      }
      case RUN_MANUALLY -> runTaskManually(session.findTask(message.getRunManually()));
      case CLOSE -> {}
      default ->
          throw RequestRejectedException.invalid(
              "ClientMessage has an unknown type: the client may be newer than the coordinator");
    }
  }

  private void handleDefine(Session session, Define define) {
    Definition definition = define.getDefinition();
    RequestValidator.checkNumber("Definition.id", definition.getId());
    RequestValidator.checkDefinition(definition);
    if (definition.hasBatch()) {
      checkBatch(session, definition.getBatch());
    }
    if (!define.getClearTable() && session.getDefinitionCount() >= MAX_DEFINITIONS) {
      throw RequestRejectedException.invalid(
          "the session has " + MAX_DEFINITIONS + " definitions, so Define.clear_table must be set");
    }
    long freedBytes = define.getClearTable() ? session.getDefinitionTableBytes() : 0;
    context
        .memory()
        .checkResidentBytes(
            "the function of \"" + definition.getName() + "\"",
            definition.getSerializedSize() - freedBytes);
    context.transaction().write(newChangeBuilder(session).setDefined(define));
  }

  private static void checkBatch(Session session, BatchSpec spec) {
    RequestValidator.checkNumber("BatchSpec.id", spec.getId());
    if (!spec.getName().isEmpty()) {
      RequestValidator.checkName("the batch name", spec.getName());
    }
    Batch existing = session.findBatchById(spec.getId());
    if (existing != null && !existing.spec.getName().equals(spec.getName())) {
      throw RequestRejectedException.invalid("another batch has the id " + spec.getId());
    }
  }

  /** A delay and a deadline include the time for which the client could not send the task. */
  private static Submit recordUnsentTime(Submit submit, long sentAt) {
    TaskAttributes attributes = submit.getAttributes();
    if (attributes.getClientSubmittedAt() == 0 && attributes.getUnsentMillis() == 0) {
      return submit;
    }
    long unsentMillis =
        RequestValidator.clampMillis(Math.max(0, sentAt - attributes.getClientSubmittedAt()));
    return submit.toBuilder()
        .setAttributes(
            attributes.toBuilder().clearClientSubmittedAt().setUnsentMillis(unsentMillis))
        .build();
  }

  private void handleSubmit(Session session, Submit submit) {
    BoundDefinition definition = session.findDefinition(submit.getDefinition());
    if (definition == null) {
      String message =
          "Submit.definition is " + submit.getDefinition() + ", but no definition has that id";
      throw session.isNamed()
          ? RequestRejectedException.conflict(
              message
                  + ": a coordinator that is short of memory drops the functions of a client that"
                  + " is disconnected for longer than its lease. Open the session again")
          : RequestRejectedException.invalid(message);
    }
    RequestValidator.checkSubmit(submit);
    Batch batch = definition.batch;
    RequestValidator.checkTaskNumbers(submit, session.nextNumber, batch != null);
    if (batch != null && !batch.acceptsInputs(submit.getBatchIndex(), submit.getArgumentsCount())) {
      throw RequestRejectedException.invalid(
          "Submit.batch_index is "
              + submit.getBatchIndex()
              + ", but the next index of batch \""
              + batch.spec.getName()
              + "\" is "
              + batch.getInputCount()
              + ", and an earlier input can be repeated only after its outcome was acknowledged");
    }
    if (batch != null && batch.isNamed()) {
      long newInputCount =
          submit.getBatchIndex() + submit.getArgumentsCount() - batch.getInputCount();
      context
          .memory()
          .checkResidentBytes(
              "the checkpoint of batch \"" + batch.spec.getName() + "\"",
              Batch.getInputBytes(submit.getAttributes().hasBatchKey()) * newInputCount);
    }
    Task existing = session.findTask(submit.getTask());
    if (existing == null || existing.getState() == TaskState.RELEASED) {
      context.lifecycle().submitTasks(session, submit);
    } else {
      handleRepeatedKey(existing, submit.getAttributes().getIdempotencyKey());
    }
  }

  private void handleRepeatedKey(Task existing, String key) {
    String existingKey = existing.attributes.getIdempotencyKey();
    if (!key.equals(existingKey)) {
      throw RequestRejectedException.invalid(
          "the idempotency keys \""
              + key
              + "\" and \""
              + existingKey
              + "\" give the same task number");
    }
    if (existing.hasEnded()) {
      redeliverOutcome(existing);
    }
  }

  private void redeliverOutcome(Task task) {
    context.transaction().write(newChangeBuilder(task).setRepeated(true));
    TaskEventForwarder.resendOutcome(task);
  }

  private void handlePublish(Session session, Publish entry) {
    // A client counts only its own entries, so this limit allows for those of earlier clients.
    if (session.blackboardBytes + Protocol.countBlackboardBytes(entry)
        > 3 * Protocol.MAX_BLACKBOARD_BYTES) {
      throw RequestRejectedException.invalid(
          "the session's blackboard is full: it holds " + session.blackboardBytes + " bytes");
    }
    long replacedBytes = session.countBlackboardBytes(entry.getKey());
    context
        .memory()
        .checkResidentBytes(
            "a blackboard entry", Protocol.countBlackboardBytes(entry) - replacedBytes);
    context.transaction().write(newChangeBuilder(session).setPublished(entry));
    OwnerPresence.of(session).sendBlackboardChange(entry, replacedBytes);
  }

  private void runTaskManually(@Nullable Task task) {
    Agent manualAgent =
        context.state().listAgents().stream()
            .filter(agent -> agent.spec.getSlots() == 0)
            .filter(agent -> AgentPresence.of(agent).connection != null)
            .findFirst()
            .orElseThrow(
                () ->
                    RequestRejectedException.invalid(
                        "ClientMessage.run_manually needs a connected agent with zero slots"));
    if (task != null && task.isWaiting() && !context.queues().isPastDeadline(task)) {
      context.placement().assignManually(task, manualAgent);
    }
  }
}
