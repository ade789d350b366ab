/**
 * Opens, wires and closes a session. Uses every other internal package, and only the public classes
 * use this one.
 */
@NullMarked
package dev.pumphouse.client.internal.session;

import org.jspecify.annotations.NullMarked;
