/**
 * The Spring Boot starter: a {@link dev.pumphouse.client.Pumphouse} bean, and beans in workers. It
 * uses only the public API.
 */
@NullMarked
package dev.pumphouse.spring;

import org.jspecify.annotations.NullMarked;
