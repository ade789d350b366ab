package dev.pumphouse.spring;

import dev.pumphouse.task.Action;
import dev.pumphouse.task.TaskContext;
import dev.pumphouse.worker.runtime.WorkerMain;
import java.util.List;
import java.util.Optional;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.context.ConfigurationPropertiesAutoConfiguration;
import org.springframework.boot.autoconfigure.context.PropertyPlaceholderAutoConfiguration;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.core.type.classreading.MetadataReader;
import org.springframework.util.ClassUtils;

/**
 * Finds the {@link WorkerConfiguration} classes in the application, and starts them in a worker.
 */
final class WorkerContext {
  static final String STATE_KEY = "dev.pumphouse.spring.context";

  private WorkerContext() {}

  /** Returns the init that starts a worker's context, if the application configures one. */
  static Optional<Action> findInit(ApplicationContext application) {
    List<String> packageNames =
        AutoConfigurationPackages.has(application.getAutowireCapableBeanFactory())
            ? AutoConfigurationPackages.get(application.getAutowireCapableBeanFactory())
            : List.of();
    List<String> classNames = findConfigurationNames(application, packageNames);
    if (classNames.isEmpty()) {
      return Optional.empty();
    }
    EnvironmentSnapshot snapshot =
        EnvironmentSnapshot.of((ConfigurableEnvironment) application.getEnvironment());
    return Optional.of(runtime -> startContext(runtime, classNames, snapshot));
  }

  private static List<String> findConfigurationNames(
      ApplicationContext application, List<String> packageNames) {
    var scanner =
        new ClassPathScanningCandidateComponentProvider(/* useDefaultFilters= */ false) {
          /** Evaluates no condition: the worker does, in its own context. */
          @Override
          protected boolean isCandidateComponent(MetadataReader reader) {
            return reader.getAnnotationMetadata().isAnnotated(WorkerConfiguration.class.getName());
          }
        };
    scanner.setResourceLoader(application);
    return packageNames.stream()
        .flatMap(name -> scanner.findCandidateComponents(name).stream())
        .map(BeanDefinition::getBeanClassName)
        .distinct()
        .sorted()
        .toList();
  }

  /** Not a SpringApplication, which would load configuration files again and reset the logging. */
  private static void startContext(
      TaskContext runtime, List<String> classNames, EnvironmentSnapshot snapshot)
      throws ClassNotFoundException {
    AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    context.setEnvironment(snapshot.createEnvironment());
    context.setAllowBeanDefinitionOverriding(false);
    context.getBeanFactory().setConversionService(ApplicationConversionService.getSharedInstance());
    for (String className : classNames) {
      context.register(ClassUtils.forName(className, context.getClassLoader()));
    }
    context.register(
        ConfigurationPropertiesAutoConfiguration.class, PropertyPlaceholderAutoConfiguration.class);
    context.refresh();
    // The worker closes its state when it retires.
    runtime.workerState().put(STATE_KEY, context);
  }

  private static boolean isWorkerContext(Environment environment) {
    return environment instanceof EnvironmentSnapshot.WorkerEnvironment;
  }

  static final class InWorkerContextCondition implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return isWorkerContext(context.getEnvironment());
    }
  }

  /** Excludes a worker's context in any process, and any context in a worker process. */
  static final class OutsideWorkerCondition implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return !isWorkerContext(context.getEnvironment()) && !Boolean.getBoolean(WorkerMain.PROPERTY);
    }
  }
}
