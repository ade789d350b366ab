/** The API that task code uses. */
@NullMarked
package dev.pumphouse.task;

import org.jspecify.annotations.NullMarked;
