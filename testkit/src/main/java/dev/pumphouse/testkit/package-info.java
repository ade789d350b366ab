/** What the tests of several modules, and the benchmarks, share. It is no part of the product. */
@NullMarked
package dev.pumphouse.testkit;

import org.jspecify.annotations.NullMarked;
