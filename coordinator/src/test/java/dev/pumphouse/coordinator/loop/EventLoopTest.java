package dev.pumphouse.coordinator.loop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pumphouse.coordinator.core.CoordinatorCore;
import dev.pumphouse.coordinator.core.admin.AdminApi;
import dev.pumphouse.coordinator.core.model.CoordinatorLimits;
import dev.pumphouse.coordinator.store.EphemeralStore;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EventLoopTest {
  private EventLoop loop;

  @BeforeEach
  void startLoop(@TempDir Path directory) throws IOException {
    EphemeralStore store = new EphemeralStore(directory);
    loop =
        new EventLoop(new CoordinatorCore(new CoordinatorLimits(30_000, 1L << 30)), store, store);
  }

  @AfterEach
  void closeLoop() {
    loop.close();
  }

  private static String throwDefect(Object unused) {
    throw new IllegalStateException("a defect");
  }

  @Test
  void queryThatThrowsFailsOnlyItsCall() {
    assertThatThrownBy(loop.queryAdminApi(EventLoopTest::throwDefect)::join)
        .hasMessageContaining(
            "internal error in the coordinator: java.lang.IllegalStateException: a defect");

    assertThat(loop.queryAdminApi(AdminApi::getStatus).join().getNow()).isPositive();
  }

  @Test
  void updateThatThrowsStopsTheLoop() {
    assertThatThrownBy(loop.callCore(EventLoopTest::throwDefect)::join)
        .hasMessageContaining("the coordinator has stopped");

    assertThat(loop.getTermination()).isCompletedExceptionally();
  }
}
