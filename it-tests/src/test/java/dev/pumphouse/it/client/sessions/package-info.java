/** Tests of named sessions, acknowledgement, reconnection and resumed batches. */
package dev.pumphouse.it.client.sessions;
