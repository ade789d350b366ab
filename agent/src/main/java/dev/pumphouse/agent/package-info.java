/**
 * The entry points of an agent, which connect its core to the coordinator and the host. This
 * package may use all of its subpackages, and none of them may use it.
 */
@NullMarked
package dev.pumphouse.agent;

import org.jspecify.annotations.NullMarked;
