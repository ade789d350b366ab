package dev.pumphouse.spring;

import dev.pumphouse.client.PumphouseBuilder;

/**
 * A bean of this type sets options that have no property, such as a worker's init. Customizers run
 * in their {@code @Order}, after the properties have been applied.
 */
@FunctionalInterface
public interface PumphouseCustomizer {
  void customize(PumphouseBuilder builder);
}
