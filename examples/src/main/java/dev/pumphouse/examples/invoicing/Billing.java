package dev.pumphouse.examples.invoicing;

import static java.util.Objects.requireNonNull;

import dev.pumphouse.task.TaskContext;
import java.io.Serializable;
import java.time.YearMonth;

/** The task for one customer, in two variants. Either may be killed at any point, and retried. */
record Billing(YearMonth month) implements Serializable {
  /** A number exists only together with its stored invoice, so a crash cannot lose a number. */
  Invoice billGapFree(TaskContext runtime, String customer) throws InterruptedException {
    WorkerKiller.reportAttemptStart(runtime);
    Draft draft = Draft.compute(month, customer);
    Invoice invoice = requireNonNull(runtime.call(Invoice.class, "issue", draft));
    invoice.print();
    return invoice;
  }

  /** A crash between the two calls leaves a gap: the next attempt allocates another number. */
  Invoice billNaively(TaskContext runtime, String customer) throws InterruptedException {
    WorkerKiller.reportAttemptStart(runtime);
    int number = requireNonNull(runtime.call(Integer.class, "nextNumber"));
    Invoice invoice = new Invoice(number, Draft.compute(month, customer));
    invoice.print();
    return requireNonNull(runtime.call(Invoice.class, "store", invoice));
  }
}
