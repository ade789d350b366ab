package dev.pumphouse.dashboard.view;

import java.util.Locale;

/** The tabs of the navigation bar. */
public enum Section {
  OVERVIEW,
  TASKS,
  BATCHES,
  FAILURES,
  AGENTS,
  TIMELINE,
  SCHEDULES;

  public String getTitle() {
    return name().charAt(0) + name().substring(1).toLowerCase(Locale.ROOT);
  }

  public String getPath() {
    return this == OVERVIEW ? "/" : "/" + name().toLowerCase(Locale.ROOT);
  }
}
