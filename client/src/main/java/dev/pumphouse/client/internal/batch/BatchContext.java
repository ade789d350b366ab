package dev.pumphouse.client.internal.batch;

import dev.pumphouse.client.core.session.SessionCore;
import dev.pumphouse.client.internal.pump.CoordinatorConnection;
import dev.pumphouse.client.internal.pump.SessionMonitor;
import dev.pumphouse.client.internal.tasks.OutcomeReader;
import dev.pumphouse.client.internal.tasks.ResultDecoder;
import dev.pumphouse.client.internal.tasks.Submitter;
import dev.pumphouse.client.internal.tasks.TaskController;

/** The collaborators that all batches of one session share. */
public record BatchContext(
    SessionMonitor monitor,
    CoordinatorConnection connection,
    SessionCore session,
    Submitter submitter,
    TaskController tasks,
    ResultDecoder decoder,
    OutcomeReader reader) {}
