/** Tests of tickets, credential rotation and TLS. */
package dev.pumphouse.it.server.security;
