/** Tests of {@code pumphouse map}. */
package dev.pumphouse.it.cli.map;
