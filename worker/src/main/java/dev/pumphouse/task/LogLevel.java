package dev.pumphouse.task;

/** The severity of a log line, or the standard stream that it was written to. */
public enum LogLevel {
  DEBUG,
  INFO,
  WARN,
  ERROR,
  STDOUT,
  STDERR
}
