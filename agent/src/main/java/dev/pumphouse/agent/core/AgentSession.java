package dev.pumphouse.agent.core;

import com.google.protobuf.ByteString;
import dev.pumphouse.proto.AgentDefine;
import dev.pumphouse.proto.Definition;
import dev.pumphouse.proto.Kind;
import dev.pumphouse.proto.WorkerProfile;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** An agent's copy of one session's definitions, worker profiles and blackboard. */
public final class AgentSession {
  private static final int MAX_WORKER_CONFIGS = 16;

  public final long id;
  final Map<String, ByteString> blackboard = new HashMap<>();
  final Map<Long, BoundDefinition> definitions = new HashMap<>();
  private final Map<Integer, WorkerConfig> configsByClientGeneration =
      new LinkedHashMap<>(MAX_WORKER_CONFIGS, 0.75f, /* accessOrder= */ true);

  AgentSession(long id) {
    this.id = id;
  }

  /** The encoded value; empty if there is none. */
  public ByteString getValue(String key) {
    return blackboard.getOrDefault(key, ByteString.EMPTY);
  }

  /** {@code profile} is empty if the coordinator has sent it earlier. */
  WorkerConfig getOrCreateConfig(int clientGeneration, WorkerProfile profile) {
    // A profile that is resent on a new stream keeps its config, and therefore its workers.
    // After a restore from a backup, a generation can be issued again for another profile.
    WorkerConfig config =
        configsByClientGeneration.compute(
            clientGeneration,
            (generation, existing) ->
                existing != null
                        && (profile.getSerializedSize() == 0 || existing.profile.equals(profile))
                    ? existing
                    : new WorkerConfig(this, profile, /* streamsOutput= */ false));
    if (configsByClientGeneration.size() > MAX_WORKER_CONFIGS) {
      configsByClientGeneration.remove(configsByClientGeneration.keySet().iterator().next());
    }
    return config;
  }

  void addDefinition(AgentDefine instruction) {
    WorkerConfig config =
        getOrCreateConfig(instruction.getClientGeneration(), instruction.getProfile());
    if (instruction.getDefine().getClearTable()) {
      definitions.clear();
    }
    Definition definition = instruction.getDefine().getDefinition();
    int debugPort = definition.getOptions().getDebugPort();
    if (debugPort != 0 && definition.getKind() != Kind.KIND_COMMAND) {
      config =
          new WorkerConfig(
              this,
              DebugSettings.addDebugger(config.profile, debugPort),
              /* streamsOutput= */ false);
      // A task that is stopped at a breakpoint must not time out.
      definition =
          definition.toBuilder()
              .setOptions(
                  definition.getOptions().toBuilder()
                      .clearTimeoutMillis()
                      .clearStallTimeoutMillis())
              .build();
    }
    if (definition.getKind() == Kind.KIND_SCRIPT && definition.getOptions().getStreamOutput()) {
      config = new WorkerConfig(this, config.profile, /* streamsOutput= */ true);
    }
    definitions.put(definition.getId(), new BoundDefinition(definition, config));
  }
}
