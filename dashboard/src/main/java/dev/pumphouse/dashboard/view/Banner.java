package dev.pumphouse.dashboard.view;

/** Explains why a page cannot be updated. */
public record Banner(String title, String detail, boolean coordinatorUnavailable) {}
