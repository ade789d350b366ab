/** Tests of task placement and of schedules, on a cluster of processes. */
package dev.pumphouse.it.scheduling;
