package dev.pumphouse.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives each {@link PostgresServer.Database} parameter of a test a new database, on one server for
 * the whole run. With no PostgreSQL installed the tests are skipped, or fail if the variable CI is
 * set.
 */
public final class WithPostgres implements ExecutionCondition, ParameterResolver {
  private static final Optional<Path> BIN_DIRECTORY = PostgresServer.findPrograms();
  private static final String NOT_INSTALLED_MESSAGE =
      "PostgreSQL's server programs are not installed";

  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
    if (BIN_DIRECTORY.isPresent()) {
      return ConditionEvaluationResult.enabled("PostgreSQL is in " + BIN_DIRECTORY.get());
    }
    if (System.getenv("CI") != null) {
      throw new IllegalStateException(NOT_INSTALLED_MESSAGE + ", and in CI no test may be skipped");
    }
    System.err.println("Skipping " + context.getDisplayName() + ": " + NOT_INSTALLED_MESSAGE);
    return ConditionEvaluationResult.disabled(NOT_INSTALLED_MESSAGE);
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == PostgresServer.Database.class;
  }

  @Override
  public PostgresServer.Database resolveParameter(
      ParameterContext parameter, ExtensionContext context) {
    try {
      return context
          .getRoot()
          .getStore(ExtensionContext.Namespace.create(WithPostgres.class))
          .computeIfAbsent(
              BIN_DIRECTORY.orElseThrow(), WithPostgres::startServer, PostgresServer.class)
          .newDatabase();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static PostgresServer startServer(Path binDirectory) {
    try {
      return new PostgresServer(binDirectory);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
