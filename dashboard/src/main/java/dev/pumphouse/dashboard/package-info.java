/**
 * The dashboard's web server: routes, access control, and caches of the coordinator's responses. To
 * the coordinator it is an ordinary client of control.proto. May use {@code view}.
 */
@NullMarked
package dev.pumphouse.dashboard;

import org.jspecify.annotations.NullMarked;
