/** The application that the inheritance tests launch. Uses only the public API. */
package dev.pumphouse.it.probe;
