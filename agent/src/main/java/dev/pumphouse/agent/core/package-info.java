/**
 * The agent's end of the protocol: the attempts that the agent holds, the reports that it owes the
 * coordinator, and when an attempt must stop. This package and its subpackages have no threads, no
 * I/O and no clock of their own. It may use no other package of the agent.
 */
@NullMarked
package dev.pumphouse.agent.core;

import org.jspecify.annotations.NullMarked;
