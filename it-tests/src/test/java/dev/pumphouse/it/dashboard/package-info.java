/** Tests of the dashboard, over HTTP and in a browser. */
package dev.pumphouse.it.dashboard;
