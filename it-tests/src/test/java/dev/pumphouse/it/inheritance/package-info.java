/** Tests that a task sees in a worker the application's settings and code. */
package dev.pumphouse.it.inheritance;
