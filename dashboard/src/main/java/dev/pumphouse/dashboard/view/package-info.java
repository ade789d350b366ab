/**
 * The view models and formatters that templates use, computed from the coordinator's responses.
 * Does no I/O, and uses no other package of this module.
 */
@NullMarked
package dev.pumphouse.dashboard.view;

import org.jspecify.annotations.NullMarked;
