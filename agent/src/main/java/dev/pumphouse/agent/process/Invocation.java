package dev.pumphouse.agent.process;

import dev.pumphouse.common.util.ByteText;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What {@code execve} is given to start a command. Every string is {@link ByteText}.
 *
 * @param executable the file to run, which may be relative to {@code directory}
 * @param arguments all of argv, from the name by which the program was called
 * @param environment all the variables, in order
 * @param directory empty for this process's working directory
 */
public record Invocation(
    String executable, List<String> arguments, Map<String, String> environment, String directory) {

  Invocation withVariable(String name, String value) {
    Map<String, String> extended = new LinkedHashMap<>(environment);
    extended.put(name, value);
    return new Invocation(executable, arguments, extended, directory);
  }

  /** How {@code execvp} runs an executable file that has no #! line. */
  Invocation toShellInvocation() {
    List<String> shellArguments = new ArrayList<>(List.of("/bin/sh", executable));
    shellArguments.addAll(arguments.subList(1, arguments.size()));
    return new Invocation("/bin/sh", shellArguments, environment, directory);
  }

  /**
   * For hosts without {@link Libc}. The JDK makes {@code executable} argv[0].
   *
   * @throws IOException if the JDK would change the bytes of a string
   */
  ProcessBuilder toProcessBuilder() throws IOException {
    List<String> command = new ArrayList<>(List.of(JdkText.convertText("the program", executable)));
    for (int index = 1; index < arguments.size(); index++) {
      command.add(JdkText.convertText("argument " + index, arguments.get(index)));
    }
    ProcessBuilder builder = new ProcessBuilder(command);
    Map<String, String> inherited = builder.environment();
    inherited.keySet().removeIf(name -> !environment.containsKey(name));
    for (Map.Entry<String, String> variable : environment.entrySet()) {
      // The JDK keeps the bytes of an inherited variable, even those that it cannot decode.
      if (!JdkText.decodeText(variable.getValue()).equals(inherited.get(variable.getKey()))) {
        JdkText.putVariable(builder, variable.getKey(), variable.getValue());
      }
    }
    return directory.isEmpty()
        ? builder
        : builder.directory(new File(JdkText.convertText("the directory", directory)));
  }
}
