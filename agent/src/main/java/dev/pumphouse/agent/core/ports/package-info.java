/**
 * The interfaces through which slots use processes, the compiler and time. No method blocks, and
 * every call, in either direction, is made under the lock of the agent. This package may use {@code
 * core}.
 */
@NullMarked
package dev.pumphouse.agent.core.ports;

import org.jspecify.annotations.NullMarked;
