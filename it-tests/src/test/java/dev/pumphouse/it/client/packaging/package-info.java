/** Tests of complete applications, and of how their code reaches the workers. */
package dev.pumphouse.it.client.packaging;
