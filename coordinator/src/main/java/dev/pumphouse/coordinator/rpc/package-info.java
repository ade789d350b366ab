/**
 * The gRPC server and services, which forward calls and frames to the event loop. It may use {@code
 * auth}, {@code loop}, {@code store} and {@code core}.
 */
@NullMarked
package dev.pumphouse.coordinator.rpc;

import org.jspecify.annotations.NullMarked;
