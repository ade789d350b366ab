/** Downloads jars and compiles scripts. This package may use no other package of the agent. */
@NullMarked
package dev.pumphouse.agent.code;

import org.jspecify.annotations.NullMarked;
