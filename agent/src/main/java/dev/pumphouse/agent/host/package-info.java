/**
 * What the threads of one agent share: the lock, the directories and the host's services. This
 * package may use {@code tuning}, {@code process}, {@code code} and {@code core}.
 */
@NullMarked
package dev.pumphouse.agent.host;

import org.jspecify.annotations.NullMarked;
