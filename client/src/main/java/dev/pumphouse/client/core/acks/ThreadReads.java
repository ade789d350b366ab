package dev.pumphouse.client.core.acks;

import java.util.ArrayList;
import java.util.List;

/**
 * The outcomes that one thread has read through {@code await}, {@code result}, {@code get}, {@code
 * join} or a named batch's {@code results}. A thread's termination acknowledges none of them, since
 * the thread may have thrown.
 */
public final class ThreadReads {
  final AckScope scope = new AckScope(/* explicit= */ false);
  final List<AckScope> batchScopes = new ArrayList<>();
  long submitCountAtLastRead;
}
