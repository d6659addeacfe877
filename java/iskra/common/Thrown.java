package iskra.common;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Objects;
import org.apache.spark.SparkThrowable;

/** Describes an exception for internal/pyworker/jvm.go. */
public final class Thrown {
  private static final int MOST_CAUSES = 16;
  private static final int MOST_FRAMES = 100;

  private Thrown() {}

  public static ObjectNode describe(Throwable thrown) {
    ObjectNode first = Json.MAPPER.createObjectNode();
    ObjectNode node = first;
    for (int causes = 0; ; causes++) {
      fill(node, thrown);
      if ((thrown = thrown.getCause()) == null || causes == MOST_CAUSES) {
        return first;
      }
      node = node.putObject("cause");
    }
  }

  private static void fill(ObjectNode node, Throwable thrown) {
    ArrayNode classes = node.putArray("classes");
    for (Class<?> c = thrown.getClass(); c != Object.class; c = c.getSuperclass()) {
      classes.add(c.getName());
    }
    node.put("message", Objects.toString(thrown.getMessage(), ""));
    if (thrown instanceof SparkThrowable spark) {
      node.put("condition", spark.getCondition());
    }
    ArrayNode stack = node.putArray("stack");
    for (StackTraceElement frame : thrown.getStackTrace()) {
      if (stack.size() == MOST_FRAMES) {
        break;
      }
      stack.addObject()
          .put("class", frame.getClassName())
          .put("method", frame.getMethodName())
          .put("file", Objects.toString(frame.getFileName(), "Unknown Source"))
          .put("line", frame.getLineNumber());
    }
  }
}
