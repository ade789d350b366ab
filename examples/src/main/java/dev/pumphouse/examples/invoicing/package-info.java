/** Month-end invoicing with gap-free numbers, in Swing. Start reading at {@code Invoicing}. */
@NullMarked
package dev.pumphouse.examples.invoicing;

import org.jspecify.annotations.NullMarked;
