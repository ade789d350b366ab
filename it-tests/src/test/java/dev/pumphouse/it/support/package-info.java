/** Helpers that the integration tests share. Uses no other test package. */
package dev.pumphouse.it.support;
