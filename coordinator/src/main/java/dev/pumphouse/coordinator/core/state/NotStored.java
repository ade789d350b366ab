package dev.pumphouse.coordinator.core.state;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/**
 * Marks a field that the journal does not store, so code outside the apply path may write the
 * field. An attachment is such a field: one higher package owns its value, and reaches that value
 * from the stored object without a map lookup.
 */
@Target(ElementType.FIELD)
public @interface NotStored {}
