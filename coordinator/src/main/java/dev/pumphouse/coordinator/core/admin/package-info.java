/** Answers the requests of control.proto. May use every other subpackage of the core. */
@NullMarked
package dev.pumphouse.coordinator.core.admin;

import org.jspecify.annotations.NullMarked;
