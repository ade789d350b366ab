/** Tests of coordinator outages and of standby coordinators. */
package dev.pumphouse.it.server.failover;
