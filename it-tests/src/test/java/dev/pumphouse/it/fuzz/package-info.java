/** Fuzz targets for Pumphouse's own parsers. bin/fuzz runs them with Jazzer. */
package dev.pumphouse.it.fuzz;
