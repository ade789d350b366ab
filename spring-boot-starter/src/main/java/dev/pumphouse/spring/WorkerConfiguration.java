package dev.pumphouse.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;

/**
 * Marks a configuration class whose beans exist in each worker, and not in the application. Tasks
 * get them from {@link WorkerBeans}. The class must be in the package of the application's {@code
 * SpringBootApplication} class, or below it.
 *
 * <p>A worker's context has these classes and what they import, and sees the application's
 * properties. It starts as the worker's init, and closes when the worker retires.
 */
@Documented
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Configuration
@Conditional(WorkerContext.InWorkerContextCondition.class)
public @interface WorkerConfiguration {}
