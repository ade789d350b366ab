package dev.pumphouse.agent.core;

import dev.pumphouse.proto.Definition;

/** A definition, with the config of the workers that run it. */
public record BoundDefinition(Definition definition, WorkerConfig workerConfig) {}
