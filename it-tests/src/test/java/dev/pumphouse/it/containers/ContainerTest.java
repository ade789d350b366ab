package dev.pumphouse.it.containers;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.testcontainers.DockerClientFactory;

/**
 * Marks a test class that requires a Docker engine. Without one, the class is skipped, or fails in
 * CI.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Tag("containers")
@ExtendWith(ContainerTest.DockerAvailableCondition.class)
@interface ContainerTest {
  final class DockerAvailableCondition implements ExecutionCondition {
    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
      if (DockerClientFactory.instance().isDockerAvailable()) {
        return ConditionEvaluationResult.enabled("a Docker engine is available");
      }
      String reason = context.getDisplayName() + " requires a Docker engine, and none is available";
      if (System.getenv("CI") != null) {
        throw new IllegalStateException(reason + ". Skipping is not allowed when CI is set.");
      }
      System.err.println("Skipped: " + reason); // Maven prints the count, but not the reason.
      return ConditionEvaluationResult.disabled(reason);
    }
  }
}
