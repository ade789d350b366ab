/** Tests of the example applications. */
package dev.pumphouse.it.examples;
