package dev.pumphouse.dashboard;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.common.transport.ChannelFactory;
import dev.pumphouse.common.transport.UnaryRpcClient;
import dev.pumphouse.common.util.Threads;
import dev.pumphouse.proto.ControlGrpc;
import dev.pumphouse.proto.TaskDetail;
import dev.pumphouse.proto.TaskFilter;
import dev.pumphouse.proto.TaskPage;
import dev.pumphouse.proto.TaskQuery;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

/** The load that many tabs put on the coordinator. The bounds only get looser on a slow machine. */
class QueryCacheTest {
  @Test
  void tabsShareEachResponseIncludingNotFound() throws IOException {
    AtomicInteger requestCount = new AtomicInteger();
    String name = InProcessServerBuilder.generateName();
    Server coordinator =
        InProcessServerBuilder.forName(name)
            .addService(
                new ControlGrpc.ControlImplBase() {
                  @Override
                  public void getTask(TaskQuery query, StreamObserver<TaskDetail> out) {
                    requestCount.incrementAndGet();
                    out.onError(Status.NOT_FOUND.asRuntimeException());
                  }
                })
            .build()
            .start();
    ChannelFactory channelFactory =
        new ChannelFactory() {
          @Override
          public ManagedChannel createChannel() {
            return InProcessChannelBuilder.forName(name).build();
          }

          @Override
          public String describeTarget() {
            return "in this test";
          }
        };
    try (UnaryRpcClient rpcClient = new UnaryRpcClient(channelFactory, Duration.ZERO);
        QueryCache queries = new QueryCache(rpcClient)) {
      long start = Threads.getMonotonicMillis();

      assertThat(IntStream.range(0, 500).parallel().mapToObj(tab -> queries.findTask("1-1")))
          .containsOnly(Optional.empty());

      long periods =
          (Threads.getMonotonicMillis() - start) / QueryCache.TIME_TO_LIVE.toMillis() + 1;
      assertThat((long) requestCount.get()).isBetween(1L, periods);
    } finally {
      coordinator.shutdownNow();
    }
  }

  @Test
  void openSearchesAreAllRefreshedWithIdleTimeBetweenRefreshes() {
    record Refresh(long from, long to) {}
    List<Refresh> refreshes = new CopyOnWriteArrayList<>();
    Set<TaskFilter> seen = ConcurrentHashMap.newKeySet();
    List<TaskFilter> filters =
        Stream.of("a", "b", "c")
            .map(name -> TaskFilter.newBuilder().setName(name).build())
            .toList();
    Function<TaskFilter, TaskPage> slowSearch =
        filter -> {
          if (seen.add(filter)) {
            return TaskPage.getDefaultInstance();
          }
          long from = Threads.getMonotonicMillis();
          LockSupport.parkNanos(MILLISECONDS.toNanos(10));
          refreshes.add(new Refresh(from, Threads.getMonotonicMillis()));
          return TaskPage.newBuilder().setNext(1).build();
        };

    try (TaskSearchCache searches = new TaskSearchCache(slowSearch)) {
      Awaitility.await()
          .atMost(Duration.ofSeconds(90))
          .until(
              () ->
                  filters.stream().mapToLong(filter -> searches.getPage(filter).getNext()).sum()
                      == filters.size());
    }

    assertThat(refreshes).hasSizeGreaterThanOrEqualTo(filters.size());
    for (int i = 1; i < refreshes.size(); i++) {
      Refresh previous = refreshes.get(i - 1);
      assertThat(refreshes.get(i).from() - previous.to())
          .isGreaterThanOrEqualTo(8 * (previous.to() - previous.from()));
    }
  }
}
