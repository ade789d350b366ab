package dev.pumphouse.agent.core.slots;

import dev.pumphouse.agent.core.AgentCore;
import dev.pumphouse.agent.core.ports.AsyncCompiler;
import dev.pumphouse.agent.core.ports.MonotonicClock;
import dev.pumphouse.agent.core.ports.ProcessLauncher;
import java.util.function.Consumer;

/**
 * The collaborators of an agent's slots.
 *
 * @param warningLog writes a warning to the agent's own log
 */
public record SlotContext(
    AgentCore core,
    ProcessLauncher launcher,
    AsyncCompiler compiler,
    MonotonicClock clock,
    Consumer<String> warningLog) {}
