package dev.pumphouse.client.core;

import com.google.protobuf.ByteString;
import dev.pumphouse.proto.ClientMessage;
import dev.pumphouse.proto.Submit;
import dev.pumphouse.proto.TaskAttributes;
import java.util.function.Supplier;

/** Consecutive tasks that differ only in their arguments, and so can share a message. */
final class SubmitMessageBuilder implements Supplier<ClientMessage> {
  private final Submit.Builder submit;
  private final TaskAttributes attributes;

  SubmitMessageBuilder(long task, long definition, long batchIndex, TaskAttributes attributes) {
    submit = Submit.newBuilder().setTask(task).setDefinition(definition).setBatchIndex(batchIndex);
    this.attributes = attributes;
  }

  boolean canAppend(long task, long definition, long batchIndex, TaskAttributes attributes) {
    int count = submit.getArgumentsCount();
    return task == submit.getTask() + count
        && definition == submit.getDefinition()
        && (batchIndex == 0
            || batchIndex == submit.getBatchIndex() + count) // Zero outside a batch.
        && attributes.equals(this.attributes);
  }

  /** Returns the estimated number of bytes that the task adds to the message. */
  long addArgument(ByteString argument) {
    submit.addArguments(argument);
    return 8L + argument.size() + attributes.getSerializedSize();
  }

  @Override
  public ClientMessage get() {
    if (attributes.getSerializedSize() > 0) {
      submit.setAttributes(attributes);
    }
    return ClientMessage.newBuilder().setSubmit(submit).build();
  }
}
