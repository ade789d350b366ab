/** A Spring Boot service that converts uploaded images to thumbnails in workers. */
@NullMarked
package dev.pumphouse.examples.uploads;

import org.jspecify.annotations.NullMarked;
