/**
 * The state that the journal stores. May use {@code cron} and {@code model}.
 *
 * <p>Stored state changes only by applying a {@code Change}: through {@code Transaction} while
 * running, and through {@code SnapshotReader} in recovery. Other packages read the public fields,
 * and may write only those marked {@code NotStored}. StoredStateRuleTest enforces this.
 */
@NullMarked
package dev.pumphouse.coordinator.core.state;

import org.jspecify.annotations.NullMarked;
