/** Decides how far a batch reads ahead, and how it resumes. Uses the other core packages. */
@NullMarked
package dev.pumphouse.client.core.batch;

import org.jspecify.annotations.NullMarked;
