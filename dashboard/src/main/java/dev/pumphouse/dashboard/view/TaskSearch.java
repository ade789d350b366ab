package dev.pumphouse.dashboard.view;

import dev.pumphouse.proto.State;
import dev.pumphouse.proto.TaskFilter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The task list's filters and page cursor, as given in its URL. */
public record TaskSearch(String state, String session, String name, long batch, long before) {
  private static final int PAGE_SIZE = 50;
  private static final Map<String, List<State>> STATES = buildStateFilters();

  private static Map<String, List<State>> buildStateFilters() {
    Map<String, List<State>> states = new LinkedHashMap<>();

    Stream.concat(
            Stream.of(State.STATE_QUEUED, State.STATE_RUNNING, State.STATE_COMPLETED),
            DisplayLabels.UNSUCCESSFUL.stream())
        .forEach(state -> states.put(DisplayLabels.toQueryValue(state), List.of(state)));
    states.put("unsuccessful", DisplayLabels.UNSUCCESSFUL);
    return states;
  }

  /** The values that the state filter takes. */
  public static List<String> listStateChoices() {
    return List.copyOf(STATES.keySet());
  }

  /** {@code parameter} must return an empty string for an absent query parameter. */
  public static TaskSearch parse(UnaryOperator<String> parameter) {
    String state = parameter.apply("state");
    if (!state.isEmpty() && !STATES.containsKey(state)) {
      throw new IllegalArgumentException(
          "The state must be one of " + String.join(", ", STATES.keySet()) + ".");
    }
    return new TaskSearch(
        state,
        parameter.apply("session").strip(),
        parameter.apply("name"),
        parseNumber(parameter, "batch"),
        parseNumber(parameter, "before"));
  }

  private static long parseNumber(UnaryOperator<String> parameter, String name) {
    String text = parameter.apply(name);
    try {
      return text.isEmpty() ? 0 : Long.parseUnsignedLong(text);
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(
          "The parameter \"" + name + "\" must be a whole number.", e);
    }
  }

  public TaskFilter toFilter() {
    return TaskFilter.newBuilder()
        .addAllStates(STATES.getOrDefault(state, List.of()))
        .setSession(session)
        .setName(name)
        .setBatch(batch)
        .setBefore(before)
        .setLimit(PAGE_SIZE)
        .build();
  }

  public boolean isFiltered() {
    return !state.isEmpty() || !session.isEmpty() || !name.isEmpty() || batch != 0;
  }

  /** Returns the URL of this search's page at {@code cursor}. Zero gives the first page. */
  public String getPageUrl(long cursor) {
    return "/tasks?state="
        + state
        + "&session="
        + Links.encodeComponent(session)
        + "&name="
        + Links.encodeComponent(name)
        + (batch == 0 ? "" : "&batch=" + Long.toUnsignedString(batch))
        + (cursor == 0 ? "" : "&before=" + cursor);
  }
}
