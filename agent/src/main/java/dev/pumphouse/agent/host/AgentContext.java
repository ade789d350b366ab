package dev.pumphouse.agent.host;

import dev.pumphouse.agent.core.AgentCore;
import dev.pumphouse.agent.core.AttemptReporter;
import dev.pumphouse.common.transport.CoordinatorRpcException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the threads of one agent share. One lock guards the core, the slots and the pool. */
public final class AgentContext {
  private static final Logger LOG = LoggerFactory.getLogger(AgentContext.class);

  public final AgentCore core;
  public final AttemptReporter reporter;
  public final ReentrantLock lock = new ReentrantLock();
  public final HostServices host;

  public AgentContext(AgentCore core, HostServices host) {
    this.core = core;
    this.reporter = core.getReporter();
    this.host = host;
  }

  /** Runs {@code action} under the lock, and then sends the resulting reports. */
  public void runLocked(Runnable action) {
    lock.lock();
    try {
      action.run();
      core.flush();
    } catch (RuntimeException bug) {
      LOG.error("Stopping, because the agent's state may be inconsistent", bug);
      core.onConnectionFailed(new CoordinatorRpcException("internal error: " + bug, bug));
    } finally {
      lock.unlock();
    }
  }

  /** Evaluates {@code query} under the lock, and sends nothing. */
  public <T> T getLocked(Supplier<T> query) {
    lock.lock();
    try {
      return query.get();
    } finally {
      lock.unlock();
    }
  }
}
