/** Tests of the pump, handlers, listeners and the blackboard. */
package dev.pumphouse.it.client.callbacks;
