package dev.pumphouse.agent.host;

import dev.pumphouse.agent.code.ScriptCompiler;
import dev.pumphouse.common.util.ErrorMessages;
import dev.pumphouse.proto.Hook;
import dev.pumphouse.proto.WorkerProfile;
import dev.pumphouse.worker.pipe.Frame;
import java.util.Locale;
import java.util.concurrent.CompletionException;

/** Encodes a profile's init or reset as the frame that a worker, or manual mode, runs. */
public final class HookEncoder {
  private HookEncoder() {}

  /**
   * Waits for the compiler if the hook is a script.
   *
   * @param type {@code INIT} or {@code RESET}
   * @throws IllegalArgumentException if the script does not compile
   */
  public static Frame encodeHook(Frame.Type type, WorkerProfile profile, ScriptCompiler compiler) {
    Hook hook = type == Frame.Type.INIT ? profile.getInit() : profile.getReset();
    if (!hook.getFunction().isEmpty()) {
      return new Frame(type, 0, hook.getFunction().toByteArray(), hook.getArgument().toByteArray());
    }
    try {
      byte[] classFiles = compiler.compileScript(profile, hook.getScript()).join();
      return new Frame(type, 0, new byte[0], classFiles);
    } catch (CompletionException e) {
      String hookName = type.name().toLowerCase(Locale.ROOT);
      throw new IllegalArgumentException(
          "the worker's " + hookName + " failed: " + ErrorMessages.describeError(e), e);
    }
  }
}
