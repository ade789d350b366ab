/** Tests of submitting tasks and batches, and of reading their outcomes. */
package dev.pumphouse.it.client.tasks;
