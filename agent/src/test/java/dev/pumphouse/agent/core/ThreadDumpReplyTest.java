package dev.pumphouse.agent.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pumphouse.worker.pipe.Frame;
import org.junit.jupiter.api.Test;

class ThreadDumpReplyTest {
  private final AgentFixture agent = new AgentFixture();

  @Test
  void dumpThatArrivesAfterItsAttemptHasEndedIsReportedAsEmpty() {
    Frame dump = new Frame(Frame.Type.THREADS, 1, "main".getBytes(UTF_8));
    agent.openSession(AgentFixture.newReusableProfile());
    agent.assignAttempts(1);
    FakeWorker worker = agent.getWorker(1);
    worker.sendReady();
    worker.sendToAgent(dump);
    agent.assertEffects("worker 1: start", "worker 1: RUN 1", "attempt 1: threads [main]");

    worker.sendResult(1);
    worker.sendToAgent(dump);

    agent.assertEffects("attempt 1: COMPLETED", "attempt 1: threads []");
  }
}
