/** Tests of agents, their workers and their commands, with real processes. */
package dev.pumphouse.it.agent;
