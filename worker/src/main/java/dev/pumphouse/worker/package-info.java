/**
 * The encoding of values, which workers share with clients and agents. It uses only {@code task},
 * and is not for applications.
 *
 * <p>A fresh JVM runs each task by default, so this module keeps lambdas, streams and regular
 * expressions off its usual path: the first use of each costs milliseconds.
 */
@NullMarked
package dev.pumphouse.worker;

import org.jspecify.annotations.NullMarked;
