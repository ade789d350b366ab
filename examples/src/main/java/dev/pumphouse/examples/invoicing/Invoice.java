package dev.pumphouse.examples.invoicing;

import java.io.Serializable;

/** A draft with its number. */
record Invoice(int number, Draft draft) implements Serializable {
  /** Simulates rendering the document, which needs the number. */
  void print() throws InterruptedException {
    Thread.sleep(50);
  }
}
