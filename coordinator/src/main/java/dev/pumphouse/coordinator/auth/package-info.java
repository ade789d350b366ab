/**
 * The cluster's certificate and secrets, the tickets made from them, and the authorization of
 * calls. It may use {@code store.sql}.
 */
@NullMarked
package dev.pumphouse.coordinator.auth;

import org.jspecify.annotations.NullMarked;
