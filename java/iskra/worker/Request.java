package iskra.worker;

import com.fasterxml.jackson.databind.JsonNode;
import iskra.common.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** The arguments of a call, which internal/jvmudf/program.go writes. */
final class Request {
  /**
   * Some functions, of which each takes the result of the one before. The numbers are those of input
   * columns, which internal/sql/plan/pipe.go describes. A missing guard is negative.
   */
  record Call(List<Step> steps, int[] args, int[] frame, int guard) {
    Step first() {
      return steps.get(0);
    }
  }

  final String shape;
  final int partition;
  final StructType input;
  final boolean numbered;
  final byte[] inputSchema;
  final byte[] outputSchema;
  final List<byte[]> payloads;

  private final JsonNode request;

  Request(List<byte[]> arguments, int partition) throws IOException {
    this.partition = partition;
    request = Json.MAPPER.readTree(arguments.get(0));
    shape = request.get("shape").asText();
    input = (StructType) DataType.fromJson(request.get("input").asText());
    numbered = request.get("numbered").asBoolean();
    inputSchema = arguments.get(1);
    outputSchema = arguments.get(2);
    payloads = arguments.subList(3, arguments.size());
  }

  SQLConf settings() {
    SQLConf conf = new SQLConf();
    request.get("settings").fields().forEachRemaining(s -> conf.setConfString(s.getKey(), s.getValue().asText()));
    return conf;
  }

  /** Deserialises the functions, so that as in Spark each task has its own. */
  List<Call> calls() {
    Iterator<byte[]> payload = payloads.iterator();
    List<Call> calls = new ArrayList<>();
    for (JsonNode call : request.get("calls")) {
      List<Step> steps = new ArrayList<>();
      call.get("steps").forEach(step -> steps.add(Step.of(step, payload.next())));
      calls.add(new Call(steps, numbers(call.get("args")), numbers(call.get("frame")), call.path("guard").asInt(-1)));
    }
    return calls;
  }

  private static int[] numbers(JsonNode list) {
    return Json.MAPPER.convertValue(list, int[].class);
  }
}
