/**
 * The store on SQLite or PostgreSQL: journal, blobs, leader election, migration and backup. It may
 * use {@code store} and {@code core}.
 */
@NullMarked
package dev.pumphouse.coordinator.store.sql;

import org.jspecify.annotations.NullMarked;
