/** Tests of a cluster whose hosts are Docker containers of the released image. */
package dev.pumphouse.it.containers;
