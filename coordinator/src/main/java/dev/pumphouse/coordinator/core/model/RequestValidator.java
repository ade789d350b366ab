package dev.pumphouse.coordinator.core.model;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.pumphouse.common.protocol.NameValidator;
import dev.pumphouse.common.protocol.Protocol;
import dev.pumphouse.common.util.Sha256;
import dev.pumphouse.proto.AgentSpec;
import dev.pumphouse.proto.ClientHello;
import dev.pumphouse.proto.CommandSpec;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.OutcomeBatch;
import dev.pumphouse.proto.ScheduleSpec;
import dev.pumphouse.proto.State;
import dev.pumphouse.proto.Submit;
import dev.pumphouse.proto.TaskOutcome;
import dev.pumphouse.proto.WorkerProfile;

/** Validates the peers' messages before any part of a message is stored. */
public final class RequestValidator {
  private static final int MAX_SLOTS = 4096;

  private static final long MAX_DURATION_MILLIS = 36_500 * 86_400_000L;

  /** Task numbers, definition ids and attempt ids are below this limit, so they cannot overflow. */
  public static final long NUMBER_LIMIT = 1L << 62;

  private RequestValidator() {}

  /** Limits an unsigned duration to a century, so that adding it to a time cannot overflow. */
  public static long clampMillis(long millis) {
    return Long.compareUnsigned(millis, MAX_DURATION_MILLIS) < 0 ? millis : MAX_DURATION_MILLIS;
  }

  public static void checkNumber(String subject, long number) {
    if (number <= 0 || number >= NUMBER_LIMIT) {
      throw RequestRejectedException.invalid(
          subject + " must be from 1 to 2^62 - 1, not " + Long.toUnsignedString(number));
    }
  }

  public static void checkName(String subject, String name) {
    runSharedChecks(() -> NameValidator.checkName(subject, name));
  }

  /** Runs checks that are shared with the client, which throw IllegalArgumentException. */
  private static void runSharedChecks(Runnable checks) {
    try {
      checks.run();
    } catch (IllegalArgumentException e) {
      throw RequestRejectedException.invalid(String.valueOf(e.getMessage()));
    }
  }

  public static void checkSchedule(ScheduleSpec spec) {
    checkName("the schedule's name", spec.getName());
    checkDefinition(spec.getDefinition());
    checkProfile(spec.getProfile());
    if (spec.getDefinition().getKind() == Kind.KIND_COMMAND) {
      try {
        checkCommand("the schedule's command", CommandSpec.parseFrom(spec.getArgument()));
      } catch (InvalidProtocolBufferException e) {
        throw RequestRejectedException.invalid(
            "the schedule's command cannot be read: " + e.getMessage());
      }
    } else if (spec.getDefinition().getFunction().isEmpty() && spec.getArgument().isEmpty()) {
      throw RequestRejectedException.invalid("the schedule has nothing to run");
    }
    if (spec.hasOnFailure()) {
      checkCommand("the on-failure command", spec.getOnFailure());
    }
  }

  private static void checkCommand(String subject, CommandSpec command) {
    if (command.getArgumentsCount() == 0 || command.getArguments(0).isEmpty()) {
      throw RequestRejectedException.invalid(subject + " names no program");
    }
  }

  public static void checkHello(ClientHello hello) {
    runSharedChecks(
        () -> {
          NameValidator.checkText("the client's id", hello.getClientId());
          if (!hello.getSessionName().isEmpty()) {
            NameValidator.checkName("the session name", hello.getSessionName());
          }
        });
    checkProfile(hello.getProfile());
  }

  private static void checkProfile(WorkerProfile profile) {
    for (String jar : profile.getCodeList()) {
      if (!Sha256.isHexDigest(jar)) {
        throw RequestRejectedException.invalid("\"" + jar + "\" is not the name of a stored jar");
      }
    }
  }

  public static void checkDefinition(Definition definition) {
    runSharedChecks(
        () -> definition.getOptions().getLabelsList().forEach(NameValidator::checkLabel));
    if (definition.getKind() == Kind.UNRECOGNIZED) {
      throw RequestRejectedException.invalid(
          "task kind " + definition.getKindValue() + " is unknown");
    }
  }

  public static void checkAgent(AgentSpec spec) {
    runSharedChecks(
        () -> {
          NameValidator.checkText("the agent's id", spec.getId());
          NameValidator.checkName("the agent's name", spec.getName());
          spec.getLabelsList().forEach(NameValidator::checkLabel);
        });
    if (Integer.toUnsignedLong(spec.getSlots()) > MAX_SLOTS) {
      throw RequestRejectedException.invalid(
          "an agent has "
              + MAX_SLOTS
              + " slots at most, not "
              + Integer.toUnsignedString(spec.getSlots()));
    }
  }

  public static void checkSubmit(Submit submit) {
    int count = submit.getArgumentsCount();
    if (count == 0) {
      throw RequestRejectedException.invalid(
          "Submit.arguments is empty, but needs one argument for each task");
    }
    int contextBytes = submit.getAttributes().getContext().size();
    if (contextBytes > Protocol.MAX_CONTEXT_BYTES) {
      throw RequestRejectedException.invalid(
          "TaskAttributes.context has "
              + contextBytes
              + " bytes, and the limit is "
              + Protocol.MAX_CONTEXT_BYTES);
    }
    // The shared attributes are stored once for each task, in a snapshot or as its failure.
    if ((count - 1L) * (8L + submit.getAttributes().getSerializedSize()) > Protocol.FRAME_BYTES) {
      throw RequestRejectedException.invalid(
          "a submit of " + count + " tasks is too large: split it, as task.proto says");
    }
  }

  /** Checks {@code Submit.task} against the numbering rules in task.proto. */
  public static void checkTaskNumbers(Submit submit, long nextNumber, boolean inBatch) {
    long first = submit.getTask();
    if (submit.getAttributes().getIdempotencyKey().isEmpty()) {
      checkNumber("Submit.task", first);
      checkNumber("the last task number of a submit", first + submit.getArgumentsCount() - 1);
      if (first < nextNumber) {
        throw RequestRejectedException.invalid(
            "Submit.task is "
                + first
                + ", but a task without an idempotency key needs a number of at least next_number ("
                + nextNumber
                + ")");
      }
    } else if (first >= 0 || submit.getArgumentsCount() > 1 || inBatch) {
      throw RequestRejectedException.invalid(
          "task "
              + Long.toUnsignedString(first)
              + " has an idempotency key, so it needs a number with the top bit set, a Submit of"
              + " its own, and no batch");
    }
  }

  public static void checkOutcomes(OutcomeBatch outcomes) {
    if (outcomes.getValuesCount() != outcomes.getIdsCount()
        || outcomes.getMicrosCount() != outcomes.getIdsCount()) {
      throw RequestRejectedException.invalid(
          "OutcomeBatch needs one entry in values and in micros for each id");
    }
    TaskOutcome shared = outcomes.getShared();
    int state = shared.getStateValue();
    if (state < State.STATE_COMPLETED_VALUE || state > State.STATE_LOST_VALUE) {
      throw RequestRejectedException.invalid("an attempt cannot end in state " + state);
    }
    if (shared.getStoredBytes() != 0) {
      throw RequestRejectedException.invalid(
          "TaskOutcome.stored_bytes must be zero: an agent sends the value itself");
    }
  }
}
