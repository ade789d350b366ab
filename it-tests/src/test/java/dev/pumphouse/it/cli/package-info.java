/** Tests of the pumphouse command, run as a process. */
package dev.pumphouse.it.cli;
