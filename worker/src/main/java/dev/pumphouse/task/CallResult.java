package dev.pumphouse.task;

import dev.pumphouse.worker.Json;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The result of {@link TaskContext#tryCall}.
 *
 * @param value the handler's value; null if the call failed
 * @param error why the call failed; null if it did not
 */
public record CallResult(@Nullable Object value, @Nullable CallFailedException error)
    implements Serializable {

  public boolean isSuccess() {
    return error == null;
  }

  /** {@code {"success":true,"value":...}}, or {@code {"success":false,"error":"..."}}. */
  public String toJson() {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    fields.put("success", isSuccess());
    if (error == null) {
      fields.put("value", value);
    } else {
      fields.put("error", error.getMessage());
    }
    return Json.of(fields);
  }
}
