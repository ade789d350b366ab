package dev.pumphouse.worker.function;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.worker.ValueCodec;
import dev.pumphouse.worker.ValueException;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Locale;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;

/**
 * The default locales and time zone, which an application can change at any time. A worker starts
 * with those of the session's opening, and each function carries those of its submit.
 *
 * <p>As text they are four tokens: the default, display and format locales, and the time zone. A
 * token is a language tag or a zone id where that is exact, and otherwise "#" and the serialised
 * object in Base64.
 */
public final class JvmDefaults {
  /** Gives a worker its initial defaults. Without it, a JVM ignores the defaults of functions. */
  public static final String PROPERTY = "pumphouse.defaults";

  /** In {@link #PROPERTY}, the token of a default that the session's own settings determine. */
  private static final String EXPLICIT = "-";

  private static final String SERIALISED = "#";
  private static final int DEFAULT_LOCALE = 0;
  private static final int DISPLAY_LOCALE = 1;
  private static final int FORMAT_LOCALE = 2;
  private static final int TIME_ZONE = 3;

  private static volatile @Nullable JvmDefaults lastCaptured;

  // A worker's state, which only its main thread uses.
  private static String @Nullable [] appliedTokens;
  private static String appliedText = "";

  private final Locale defaultLocale = Locale.getDefault();
  private final Locale displayLocale = Locale.getDefault(Locale.Category.DISPLAY);
  private final Locale formatLocale = Locale.getDefault(Locale.Category.FORMAT);
  private final TimeZone timeZone = TimeZone.getDefault();

  private JvmDefaults() {}

  /** This JVM's defaults. The instance is the same for as long as they do not change. */
  public static JvmDefaults capture() {
    JvmDefaults last = lastCaptured;
    if (last == null || !last.isCurrent()) {
      last = new JvmDefaults();
      lastCaptured = last;
    }
    return last;
  }

  private boolean isCurrent() {
    return defaultLocale.equals(Locale.getDefault())
        && displayLocale.equals(Locale.getDefault(Locale.Category.DISPLAY))
        && formatLocale.equals(Locale.getDefault(Locale.Category.FORMAT))
        && timeZone.equals(TimeZone.getDefault());
  }

  /** The id of the time zone, or empty if it has rules that no id denotes. */
  public String getTimeZoneId() {
    return timeZone.equals(TimeZone.getTimeZone(timeZone.getID())) ? timeZone.getID() : "";
  }

  /** Returns the four tokens. A worker never changes a default that is marked explicit here. */
  public String toText(boolean explicitLocale, boolean explicitTimeZone) {
    String zoneId = getTimeZoneId();
    return String.join(
        " ",
        explicitLocale ? EXPLICIT : toToken(defaultLocale),
        explicitLocale ? EXPLICIT : toToken(displayLocale),
        explicitLocale ? EXPLICIT : toToken(formatLocale),
        explicitTimeZone ? EXPLICIT : zoneId.isEmpty() ? serialise(timeZone) : zoneId);
  }

  private static String toToken(Locale locale) {
    String tag = locale.toLanguageTag();
    return Locale.forLanguageTag(tag).equals(locale) ? tag : serialise(locale);
  }

  private static String serialise(Object value) {
    return SERIALISED
        + Base64.getEncoder().encodeToString(ValueCodec.encode("a JVM default", value));
  }

  /** Sets a worker's defaults from {@link #PROPERTY}, before any code of the application runs. */
  public static void applyInitialDefaults() {
    String text = System.clearProperty(PROPERTY);
    if (text == null) {
      return;
    }
    String[] tokens = text.split(" ", -1);
    appliedTokens = tokens.clone();
    applyLocales(tokens);
    // A zone id is in user.timezone too, from which the JDK loads the zone only if a task needs it.
    if (tokens[TIME_ZONE].startsWith(SERIALISED)) {
      applyTimeZone(tokens[TIME_ZONE]);
    }
  }

  /**
   * Applies the defaults that the application has changed. Until it changes one, the value that an
   * init or an earlier task has set remains.
   */
  static void applyChanges(String text) {
    String[] applied = appliedTokens;
    if (applied == null || text.equals(appliedText)) {
      return;
    }
    String[] tokens = text.split(" ", -1);
    if (hasChanged(applied, tokens, DEFAULT_LOCALE)
        || hasChanged(applied, tokens, DISPLAY_LOCALE)
        || hasChanged(applied, tokens, FORMAT_LOCALE)) {
      applyLocales(tokens);
      System.arraycopy(tokens, 0, applied, 0, TIME_ZONE);
    }
    if (hasChanged(applied, tokens, TIME_ZONE)) {
      applyTimeZone(tokens[TIME_ZONE]);
      applied[TIME_ZONE] = tokens[TIME_ZONE];
    }
    appliedText = text;
  }

  private static boolean hasChanged(String[] applied, String[] tokens, int index) {
    return !applied[index].equals(EXPLICIT) && !applied[index].equals(tokens[index]);
  }

  private static void applyLocales(String[] tokens) {
    if (!tokens[DEFAULT_LOCALE].equals(EXPLICIT)) {
      Locale.setDefault(toLocale(tokens[DEFAULT_LOCALE]));
      Locale.setDefault(Locale.Category.DISPLAY, toLocale(tokens[DISPLAY_LOCALE]));
      Locale.setDefault(Locale.Category.FORMAT, toLocale(tokens[FORMAT_LOCALE]));
    }
  }

  private static Locale toLocale(String token) {
    return token.startsWith(SERIALISED)
        ? (Locale) deserialise(token)
        : Locale.forLanguageTag(token);
  }

  private static void applyTimeZone(String token) {
    TimeZone.setDefault(
        token.startsWith(SERIALISED) ? (TimeZone) deserialise(token) : requireTimeZone(token));
  }

  /** Throws for an unknown {@code id}, for which the JDK would silently use GMT. */
  public static TimeZone requireTimeZone(String id) {
    TimeZone zone = TimeZone.getTimeZone(id);
    if (!zone.getID().equals(id)) {
      throw new ValueException(
          "the application's time zone "
              + id
              + " is unknown to the agent's JDK "
              + Runtime.version(),
          null);
    }
    return zone;
  }

  private static Object deserialise(String token) {
    byte[] bytes = Base64.getDecoder().decode(token.substring(SERIALISED.length()));
    return requireNonNull(
        ValueCodec.decode(
            "a JVM default", ByteBuffer.wrap(bytes), ClassLoader.getSystemClassLoader()));
  }
}
