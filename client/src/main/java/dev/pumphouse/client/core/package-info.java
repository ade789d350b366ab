/**
 * A client's end of the protocol: the messages that the coordinator has not stored, and the calls
 * that have been answered. This package and its subpackages have no threads, I/O or clock, and
 * their owner calls one method at a time. Uses no other package of the client.
 */
@NullMarked
package dev.pumphouse.client.core;

import org.jspecify.annotations.NullMarked;
