/** Files, threads, hashes and text, for every module. It uses no other package of Pumphouse. */
@NullMarked
package dev.pumphouse.common.util;

import org.jspecify.annotations.NullMarked;
