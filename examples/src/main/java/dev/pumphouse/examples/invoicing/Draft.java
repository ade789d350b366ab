package dev.pumphouse.examples.invoicing;

import java.io.Serializable;
import java.time.YearMonth;
import java.util.SplittableRandom;

/** An invoice that has no number yet. Month and customer are its key. */
record Draft(YearMonth month, String customer, long cents) implements Serializable {
  /** Simulates pricing a month of usage. */
  static Draft compute(YearMonth month, String customer) throws InterruptedException {
    Thread.sleep(50);
    long cents = new SplittableRandom((month + customer).hashCode()).nextLong(2_000, 500_000);
    return new Draft(month, customer, cents);
  }
}
