package dev.pumphouse.agent.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pumphouse.common.util.Threads;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds processes that have left their leader's group but not its session, as those under {@code
 * timeout} or an interactive shell do. Finding them means reading all of /proc, so sessions that
 * end at about the same time share one scan.
 */
final class OrphanProcessScanner {
  private static final long SCAN_DELAY_MILLIS = 500;

  private static final int MAX_STAT_BYTES = 512;

  // Fields of /proc/PID/stat, counted from the one after the name.
  private static final int STATE_FIELD = 0;
  private static final int GROUP_FIELD = 2;
  private static final int SESSION_FIELD = 3;
  private static final int START_FIELD = 19;
  private static final int RESIDENT_FIELD = 21;

  /** {@code startTicks} is in hundredths of a second since boot. */
  private record SessionMember(
      long pid, long group, long session, long startTicks, long residentPages) {}

  private final String markerVariable;

  /** For each ended session, the last time at which its id was known to be ours. */
  private final Map<Long, Long> endTicksBySession = new HashMap<>();

  private boolean scanScheduled;

  /** {@code markerVariable} is the NAME=VALUE that every process of this agent is started with. */
  OrphanProcessScanner(String markerVariable) {
    this.markerVariable = markerVariable;
  }

  static List<ProcessHandle> listOrphans(long session) {
    return listMembers(Set.of(session)).stream()
        .filter(member -> member.group() != session)
        .flatMap(member -> ProcessHandle.of(member.pid()).stream())
        .toList();
  }

  static boolean hasMembers(long session) {
    return !listMembers(Set.of(session)).isEmpty();
  }

  /** Returns the resident pages of each of {@code sessions} that has a running process. */
  static Map<Long, Long> sumResidentPages(Set<Long> sessions) {
    return listMembers(sessions).stream()
        .collect(
            Collectors.groupingBy(
                SessionMember::session, Collectors.summingLong(SessionMember::residentPages)));
  }

  /** Spares this process, which has the variable if a task of the marked agent started it. */
  static void killMarkedProcesses(String markerVariable) {
    listPids()
        .filter(pid -> hasVariable(pid, markerVariable))
        .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)).stream())
        .filter(process -> !process.equals(ProcessHandle.current()))
        .forEach(ProcessHandle::destroyForcibly);
  }

  /** The session's leader must have ended. */
  synchronized void scheduleKill(long session) {
    endTicksBySession.put(session, readUptimeTicks());
    if (scanScheduled) {
      return;
    }
    try {
      Threads.start(
          "orphan-scan",
          () -> {
            LockSupport.parkNanos(MILLISECONDS.toNanos(SCAN_DELAY_MILLIS));
            killOrphans();
          });
      scanScheduled = true;
    } catch (OutOfMemoryError threadLimit) {
      killOrphans();
    }
  }

  /** The kernel has reused the id, which it does only when the session has no member left. */
  synchronized void forgetSession(long session) {
    endTicksBySession.remove(session);
  }

  /**
   * The id of an ended session may have been reused, but every member of the new session started
   * after ours ended. So a session is ours if one member is older than that, or has the marker
   * variable.
   */
  void killOrphans() {
    Map<Long, Long> endTicks = takeEndedSessions();
    List<SessionMember> members = endTicks.isEmpty() ? List.of() : listMembers(endTicks.keySet());
    Set<Long> ownedSessions = new HashSet<>();
    for (SessionMember member : members) {
      if (member.startTicks() <= requireNonNull(endTicks.get(member.session()))
          || hasVariable(Long.toString(member.pid()), markerVariable)) {
        ownedSessions.add(member.session());
      }
    }
    // A session that has a leader again is a new one.
    members.forEach(member -> ownedSessions.remove(member.pid()));
    members.stream()
        .filter(member -> ownedSessions.contains(member.session()))
        .flatMap(member -> ProcessHandle.of(member.pid()).stream())
        .forEach(ProcessHandle::destroyForcibly);
  }

  private synchronized Map<Long, Long> takeEndedSessions() {
    Map<Long, Long> endedSessions = new HashMap<>(endTicksBySession);
    endTicksBySession.clear();
    scanScheduled = false;
    return endedSessions;
  }

  private static boolean hasVariable(String pid, String variable) {
    return readProcFile(pid + "/environ", Integer.MAX_VALUE).contains(variable);
  }

  /** Zero if unreadable, in which case only the marker variable identifies a session. */
  private static long readUptimeTicks() {
    String uptime = readProcFile("uptime", MAX_STAT_BYTES);
    return uptime.isEmpty()
        ? 0
        : Long.parseLong(uptime.substring(0, uptime.indexOf(' ')).replace(".", ""));
  }

  private static Stream<String> listPids() {
    return Arrays.stream(requireNonNull(new File("/proc").list()))
        .filter(name -> Character.isDigit(name.charAt(0)));
  }

  private static List<SessionMember> listMembers(Set<Long> sessions) {
    return listPids()
        .flatMap(pid -> readMember(pid).stream())
        .filter(member -> sessions.contains(member.session()))
        .toList();
  }

  /** Empty if the process has ended, even if it is still a zombie. */
  private static Optional<SessionMember> readMember(String pid) {
    String stat = readProcFile(pid + "/stat", MAX_STAT_BYTES);
    // The process name may contain any character.
    String[] fields =
        stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", RESIDENT_FIELD + 2);
    return fields.length < RESIDENT_FIELD + 2 || fields[STATE_FIELD].equals("Z")
        ? Optional.empty()
        : Optional.of(
            new SessionMember(
                Long.parseLong(pid),
                Long.parseLong(fields[GROUP_FIELD]),
                Long.parseLong(fields[SESSION_FIELD]),
                Long.parseLong(fields[START_FIELD]),
                Long.parseLong(fields[RESIDENT_FIELD])));
  }

  /** Empty if the file's process has ended, or belongs to another user. */
  private static String readProcFile(String name, int maxBytes) {
    try (InputStream in = new FileInputStream("/proc/" + name)) {
      return new String(in.readNBytes(maxBytes), ISO_8859_1);
    } catch (IOException unreadable) {
      return "";
    }
  }
}
