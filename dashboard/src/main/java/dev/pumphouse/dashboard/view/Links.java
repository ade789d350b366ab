package dev.pumphouse.dashboard.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;

/** The URLs of pages and actions. */
public final class Links {
  private Links() {}

  public static String getTaskUrl(String id) {
    return "/tasks/" + encodeComponent(id);
  }

  /** The name is a query parameter, because its slashes and dots would be interpreted in a path. */
  public static String getScheduleUrl(String name) {
    return "/schedule?name=" + encodeComponent(name);
  }

  public static String getScheduleActionUrl(String action, String name) {
    return "/schedule/" + action + "?name=" + encodeComponent(name);
  }

  public static String getSessionUrl(String session) {
    return "/tasks?session=" + encodeComponent(session);
  }

  static String encodeComponent(String text) {
    return URLEncoder.encode(text, UTF_8);
  }
}
