package peers;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Entry point of both JVMs, and the workloads: {@code Bench PEER serve|WORKLOAD}. */
public final class Bench {
    private static final long SECOND = 1_000_000_000L;
    private static final int PAYLOAD_BYTES = 64 * 1024;
    private static final int MAX_LATENCY_SAMPLES = 2_000_000;

    private final String name;
    private final String workload;
    private final Peer peer;
    private final int warmUp; // seconds
    private final int measure; // seconds

    private Bench(String name, String workload) {
        this.name = name;
        this.workload = workload;
        this.peer = switch (name) {
            case "hazelcast" -> new HazelcastPeer(false);
            case "hazelcast-durable" -> new HazelcastPeer(true);
            case "jobrunr" -> new JobRunrPeer();
            case "db-scheduler" -> new DbSchedulerPeer();
            default -> throw new IllegalArgumentException("unknown peer: " + name);
        };
        // A peer that polls slowly is measured over two of its polls, as it may stall until the next.
        int usualWarmUp = peer.pollsSlowly() ? 6 : workload.equals("throughput") ? 17 : 10;
        this.warmUp = Integer.getInteger("bench.warmup", usualWarmUp);
        this.measure = Integer.getInteger("bench.measure", peer.pollsSlowly() ? 10 : 3);
    }

    public static void main(String[] args) {
        int status = 0;
        try {
            new Bench(args[0], args[1]).run();
        } catch (Throwable failure) {
            failure.printStackTrace();
            status = 1;
        }
        Runtime.getRuntime().halt(status);
    }

    private void run() throws Exception {
        if (workload.equals("serve")) {
            peer.serve();
            Thread.sleep(Long.MAX_VALUE); // until the run script, or its time limit, ends this JVM
        }
        peer.connect();
        switch (workload) {
            case "throughput" -> rate(peer.throughputLoad(), this::submitIncrement);
            case "payload" -> rate(peer.payloadLoad(), echoSubmitter());
            case "latency" -> latency();
            case "startup" -> startup();
            default -> throw new IllegalArgumentException("unknown workload: " + workload);
        }
    }

    /** A submitted task; {@link #await} waits for its result and throws if it is wrong. */
    private interface Checked {
        void await() throws Exception;
    }

    private Checked submitIncrement(int n) {
        Peer.Pending<Integer> result = peer.increment(n);
        return () -> require(result.get() == n + 1, n);
    }

    /** Each argument is incompressible and starts with the number of its task. */
    private IntFunction<Checked> echoSubmitter() {
        byte[] noise = new byte[PAYLOAD_BYTES];
        new Random(1).nextBytes(noise);
        return n -> {
            Peer.Pending<byte[]> result = peer.echo(ByteBuffer.wrap(noise.clone()).putInt(n).array());
            return () -> {
                byte[] got = result.get();
                require(ByteBuffer.wrap(got).getInt() == n
                        && Arrays.equals(got, Integer.BYTES, got.length, noise, Integer.BYTES, noise.length), n);
            };
        };
    }

    private static void require(boolean right, int task) {
        if (!right) {
            throw new IllegalStateException("wrong result for task " + task);
        }
    }

    /** Applies a load without a pause; returns the number of results collected in each second. */
    private static long[] drive(Peer.Load load, IntFunction<Checked> submit, int seconds) throws Exception {
        AtomicLongArray collected = new AtomicLongArray(seconds);
        long start = System.nanoTime();
        List<Callable<Void>> callers = new ArrayList<>();
        for (int i = 0; i < load.callers(); i++) {
            int firstTask = Integer.MAX_VALUE / load.callers() * i;
            callers.add(() -> {
                // Each result collected admits one more task.
                ArrayDeque<Checked> inFlight = new ArrayDeque<>();
                for (int next = firstTask; ; ) {
                    while (inFlight.size() < load.window()) {
                        inFlight.add(submit.apply(next++));
                    }
                    inFlight.remove().await();
                    int second = (int) ((System.nanoTime() - start) / SECOND);
                    if (second >= seconds) {
                        break;
                    }
                    collected.incrementAndGet(second);
                }
                for (Checked rest : inFlight) {
                    rest.await();
                }
                return null;
            });
        }
        ExecutorService threads = Executors.newFixedThreadPool(load.callers());
        for (Future<Void> caller : threads.invokeAll(callers)) {
            caller.get();
        }
        threads.shutdown();
        return IntStream.range(0, seconds).mapToLong(collected::get).toArray();
    }

    private void rate(Peer.Load usual, IntFunction<Checked> submit) throws Exception {
        Peer.Load load = new Peer.Load(
                Integer.getInteger("bench.callers", usual.callers()),
                Integer.getInteger("bench.window", usual.window()));
        long[] perSecond = drive(load, submit, warmUp + measure);
        LongSummaryStatistics measured = Arrays.stream(perSecond).skip(warmUp).summaryStatistics();
        report(measured.getAverage(), "tasks/s", "best_second", measured.getMax(), "tasks", measured.getSum(),
                "callers", load.callers(), "in_flight", load.callers() * load.window(),
                "warmup_s", warmUp, "measure_s", measure, "per_second", Arrays.toString(perSecond).replace(" ", ""));
    }

    private void latency() throws Exception {
        if (peer.pollsSlowly()) {
            submitIncrement(0).await();
        } else {
            // A full pipeline reaches compiled code sooner than single calls do.
            drive(peer.throughputLoad(), this::submitIncrement, warmUp / 2);
            roundTrips((warmUp - warmUp / 2) * SECOND);
        }
        long[] nanos = roundTrips(measure * SECOND);
        double p50 = percentile(nanos, 50) / 1e3;
        report(p50, "us", "p50_us", p50, "p99_us", percentile(nanos, 99) / 1e3, "samples", nanos.length);
    }

    /** Submits one task at a time for the given time; returns the sorted round-trip times. */
    private long[] roundTrips(long nanos) throws Exception {
        long[] samples = new long[MAX_LATENCY_SAMPLES];
        int count = 0;
        for (long end = System.nanoTime() + nanos; count < samples.length && System.nanoTime() < end; count++) {
            long start = System.nanoTime();
            submitIncrement(count).await();
            samples[count] = System.nanoTime() - start;
        }
        return Arrays.stream(samples, 0, count).sorted().toArray();
    }

    private static long percentile(long[] sorted, int percent) {
        return sorted[(int) Math.ceil(sorted.length * percent / 100.0) - 1];
    }

    private void startup() throws Exception {
        submitIncrement(0).await();
        Instant began = Instant.ofEpochMilli(Long.getLong("bench.began"));
        double seconds = Duration.between(began, Instant.now()).toMillis() / 1e3;
        Thread.sleep(2000);
        List<ProcessHandle> client = List.of(ProcessHandle.current());
        List<ProcessHandle> cluster = Arrays.stream(System.getProperty("bench.cluster").trim().split(" +"))
                .map(pid -> ProcessHandle.of(Long.parseLong(pid)).orElseThrow())
                .flatMap(process -> Stream.concat(Stream.of(process), process.descendants()))
                .toList();
        report(seconds, "s",
                "cluster_rss_mib", mebibytes(cluster, "Rss:"), "cluster_pss_mib", mebibytes(cluster, "Pss:"),
                "client_rss_mib", mebibytes(client, "Rss:"), "client_pss_mib", mebibytes(client, "Pss:"),
                "initdb_s", Long.getLong("bench.initdb", 0) / 1e3);
    }

    private static long mebibytes(List<ProcessHandle> processes, String field) throws IOException {
        long kibibytes = 0;
        for (ProcessHandle process : processes) {
            try {
                for (String line : Files.readAllLines(Path.of("/proc", process.pid() + "", "smaps_rollup"))) {
                    if (line.startsWith(field)) {
                        kibibytes += Long.parseLong(line.split(" +")[1]);
                    }
                }
            } catch (NoSuchFileException ended) {
                // The process exited after it was listed, so it uses no memory.
            }
        }
        return kibibytes / 1024;
    }

    /** Prints the result line; {@code extras} are names and JSON values, alternating. */
    private void report(double value, String unit, Object... extras) {
        StringBuilder json = new StringBuilder(String.format(Locale.ROOT,
                "{\"peer\":\"%s\",\"version\":\"%s\",\"workload\":\"%s\",\"value\":%.2f,\"unit\":\"%s\"",
                name, System.getProperty("bench.version"), workload, value, unit));
        for (int i = 0; i < extras.length; i += 2) {
            String format = extras[i + 1] instanceof Double ? ",\"%s\":%.2f" : ",\"%s\":%s";
            json.append(String.format(Locale.ROOT, format, extras[i], extras[i + 1]));
        }
        System.out.println(json + ",\"threads\":" + Peer.THREADS
                + ",\"java\":\"" + System.getProperty("java.version") + "\"}");
    }

    /** Repeats a call until it succeeds, for at most 15 s: the other JVM may still be starting. */
    static <T> T retry(Callable<T> call) throws Exception {
        long start = System.nanoTime();
        while (true) {
            try {
                return call.call();
            } catch (Exception notYet) {
                if (System.nanoTime() - start > 15 * SECOND) {
                    throw notYet;
                }
                Thread.sleep(25);
            }
        }
    }
}
