package dev.pumphouse.agent.tuning;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pumphouse.proto.WorkerProfile;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExplicitOptionsTest {
  @ParameterizedTest
  @CsvSource({
    "-XX:+TieredCompilation, true, false, false",
    "-XX:TieredStopAtLevel=4, true, false, false",
    "-XX:CICompilerCount=4, true, false, false",
    "-XX:ReservedCodeCacheSize=64m, true, false, false",
    "-XX:+UseSuperWord, true, false, false",
    "-Xint, true, false, false",
    "-Xshare:off, false, true, false",
    "-XX:SharedArchiveFile=my.jsa, false, true, false",
    "-XX:AOTCache=my.aot, false, true, false",
    "-XX:VMOptionsFile=options, true, true, false",
    "-Xmx40g, false, false, true",
    "-XX:-UseCompressedOops, false, false, true",
    "-XX:+UseCompactObjectHeaders, false, false, true",
    "-Djdk.util.jar.version=11, false, false, true",
    "-XX:HeapDumpPath=/srv/Tier/Shared, false, false, false",
    "-javaagent:profiler.jar, false, false, false"
  })
  void optionIsRecognisedDirectlyAndInAVariable(
      String option, boolean configuresJit, boolean configuresCds, boolean isArchiveDependency) {
    for (WorkerProfile.Builder profile :
        List.of(
            WorkerProfile.newBuilder().addJvmOptions(option),
            WorkerProfile.newBuilder().addEnvironment("JAVA_TOOL_OPTIONS=-ea " + option))) {
      ExplicitOptions options = ExplicitOptions.of(List.of(), profile.build());

      assertThat(options.configuresJit()).isEqualTo(configuresJit);
      assertThat(options.configuresCds()).isEqualTo(configuresCds);
      assertThat(options.listArchiveDependencies())
          .isEqualTo(isArchiveDependency ? List.of(option) : List.of());
    }
  }
}
