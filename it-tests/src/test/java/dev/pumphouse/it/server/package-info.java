/** Tests of the startup, data directories and stores of coordinators and agents. */
package dev.pumphouse.it.server;
