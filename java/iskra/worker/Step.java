package iskra.worker;

import com.fasterxml.jackson.databind.JsonNode;
import java.lang.reflect.Method;
import java.util.List;
import org.apache.spark.sql.catalyst.encoders.AgnosticEncoder;
import org.apache.spark.sql.connect.common.UdfPacket;
import org.apache.spark.sql.connect.common.UdfSerialization;
import org.apache.spark.sql.internal.ToScalaUDF;
import org.apache.spark.sql.types.DataType;
import scala.jdk.javaapi.CollectionConverters;

/** A user's function. One of Java's UDF0 to UDF22 has no encoders for its inputs, and may have none for its output. */
record Step(
    String name, Object function, List<AgnosticEncoder<?>> inputs, AgnosticEncoder<?> output,
    DataType result, boolean typed, boolean deterministic) {

  static Step of(JsonNode step, byte[] payload) {
    String className = step.get("class").asText();
    UdfPacket packet = className.isEmpty() ? deserialize(payload) : null;
    return new Step(
        step.get("name").asText(),
        packet != null ? packet.function() : instantiate(className),
        packet != null ? CollectionConverters.asJava(packet.inputEncoders()) : List.of(),
        packet != null ? packet.outputEncoder() : null,
        DataType.fromJson(step.get("result").asText()),
        step.get("typed").asBoolean(),
        step.get("deterministic").asBoolean());
  }

  static <T> T deserialize(byte[] payload) {
    try {
      return UdfSerialization.deserialize(payload, Thread.currentThread().getContextClassLoader());
    } catch (Exception | LinkageError e) {
      throw cannotLoad(e);
    }
  }

  private static Object instantiate(String className) {
    try {
      Class<?> type = Class.forName(className, true, Thread.currentThread().getContextClassLoader());
      for (Method adapt : ToScalaUDF.class.getMethods()) {
        Class<?>[] takes = adapt.getParameterTypes();
        if (takes.length == 1 && takes[0].getSimpleName().startsWith("UDF") && takes[0].isAssignableFrom(type)) {
          return adapt.invoke(null, type.getConstructor().newInstance());
        }
      }
    } catch (ReflectiveOperationException | LinkageError e) {
      throw cannotLoad(e);
    }
    throw new IllegalArgumentException("The class " + className + " implements none of UDF0 to UDF22.");
  }

  private static RuntimeException cannotLoad(Throwable cause) {
    return new IllegalStateException(
        "Cannot load a function. Its classes must be in the application's jar or --jars, "
            + "or be sent to a server with spark.addArtifact.",
        cause);
  }
}
