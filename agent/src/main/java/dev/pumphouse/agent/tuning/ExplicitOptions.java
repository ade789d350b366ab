package dev.pumphouse.agent.tuning;

import dev.pumphouse.agent.process.WorkerJvm;
import dev.pumphouse.proto.WorkerProfile;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The JVM options that a session or its application has set. The agent never tunes what they
 * decide.
 */
record ExplicitOptions(List<String> options) {
  /** An option that reads a file may hide any other. */
  private static final String OPTION_FILE = "@.*|-XX:(Flags|VMOptionsFile)=.*";

  private static final Pattern JIT_OPTION =
      Pattern.compile(
          OPTION_FILE
              + "|-X(int|comp|batch|mixed)|-server|-client"
              + "|-XX:[+-]?\\w*(Tier|Compil|JVMCI|ServerClassMachine|Code(Cache|Heap)|Inline"
              + "|SuperWord|EscapeAnalysis|LoopUnroll|Intrinsic).*");

  /** With ZGC, pointers are not compressed, which an archive that G1 has written requires. */
  private static final Pattern CDS_OPTION =
      Pattern.compile(
          OPTION_FILE
              + "|-Xshare:.*|-XX:[+-]?\\w*(Shared|Archive|AOT|DumpLoadedClassList).*|-XX:\\+UseZGC"
              + "|-Djava\\.system\\.class\\.loader=.*");

  /** These decide the layout of objects, or which classes can be loaded from where. */
  private static final Pattern ARCHIVE_DEPENDENCY =
      Pattern.compile(
          "-Xmx.*|-XX:[+-]?(MaxHeapSize|MaxRAM|UseCompressed|ObjectAlignment|\\w*Compact[OS]"
              + "|UnlockExperimentalVMOptions).*"
              + "|--enable-preview|--add-modules=.*|-Djdk\\.util\\.jar\\..*");

  static ExplicitOptions of(List<String> hostOptions, WorkerProfile profile) {
    List<String> options = new ArrayList<>(hostOptions);
    for (String variable : profile.getEnvironmentList()) {
      String[] nameAndValue = variable.split("=", 2);
      if (nameAndValue.length == 2 && WorkerJvm.OPTION_VARIABLES.contains(nameAndValue[0])) {
        Collections.addAll(options, nameAndValue[1].split("[\\s'\"]+", -1));
      }
    }
    options.addAll(profile.getJvmOptionsList());
    return new ExplicitOptions(options);
  }

  boolean configuresJit() {
    return options.stream().anyMatch(JIT_OPTION.asMatchPredicate());
  }

  boolean configuresCds() {
    return options.stream().anyMatch(CDS_OPTION.asMatchPredicate());
  }

  /** The options that the JVM which creates an archive must share with the workers that use it. */
  List<String> listArchiveDependencies() {
    return options.stream().filter(ARCHIVE_DEPENDENCY.asMatchPredicate()).toList();
  }
}
