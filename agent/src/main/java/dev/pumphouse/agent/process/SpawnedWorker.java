package dev.pumphouse.agent.process;

import java.io.InputStream;
import java.io.OutputStream;

/** A worker's process, and the agent's ends of its pipe. */
public record SpawnedWorker(Process process, InputStream fromWorker, OutputStream toWorker) {}
