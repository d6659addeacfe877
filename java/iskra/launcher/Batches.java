package iskra.launcher;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import iskra.common.Json;
import iskra.common.Thrown;
import java.io.Serializable;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.spark.connect.proto.StreamingForeachFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.encoders.AgnosticEncoder;
import org.apache.spark.sql.connect.common.ForeachWriterPacket;
import org.apache.spark.util.SparkSerDeUtils$;
import org.sparkproject.com.google.protobuf.ByteString;
import scala.Function2;
import scala.runtime.AbstractFunction2;
import scala.runtime.BoxedUnit;

/**
 * Runs the functions of foreachBatch in the application, as classic Spark does, so that they share
 * its variables and need not be serialisable. The engine is sent only a name.
 */
final class Batches {
  private static final Map<String, Function2<?, ?, ?>> KEPT = new ConcurrentHashMap<>();
  private static final Map<String, Started> STARTED = new ConcurrentHashMap<>();

  /** What the client serialises in place of a function. */
  private static final class Ticket<T> extends AbstractFunction2<Dataset<T>, Object, BoxedUnit> implements Serializable {
    private static final long serialVersionUID = 1;

    final String id = UUID.randomUUID().toString();

    @Override
    public BoxedUnit apply(Dataset<T> rows, Object batch) {
      throw new IllegalStateException("The function of foreachBatch has stayed in the application.");
    }
  }

  private record Started(Function2<Object, Object, ?> function, AgnosticEncoder<?> encoder, Session session) {}

  /** One run of a query, with the thread on which its batches come in turn. */
  private record Run(Session branch, ExecutorService thread) {}

  private final Engine engine;
  private final Map<String, Run> runs = new ConcurrentHashMap<>();

  Batches(Engine engine) {
    this.engine = engine;
  }

  static <T> Function2<Dataset<T>, Object, BoxedUnit> keep(Function2<Dataset<T>, Object, BoxedUnit> function) {
    Ticket<T> ticket = new Ticket<>();
    KEPT.put(ticket.id, function);
    return ticket;
  }

  /** Replaces a ticket by what internal/jvmbridge/batches.go reads. */
  @SuppressWarnings("unchecked")
  static void name(Session session, StreamingForeachFunction.Builder sent) {
    ForeachWriterPacket packet =
        SparkSerDeUtils$.MODULE$.deserialize(sent.getScalaFunction().getPayload().toByteArray(), Main.loader);
    Object function = KEPT.get(((Ticket<?>) packet.foreachWriter()).id);
    String id = UUID.randomUUID().toString();
    STARTED.put(id, new Started((Function2<Object, Object, ?>) function, packet.datasetEncoder(), session));
    ObjectNode name = Json.MAPPER.createObjectNode().put("function", id);
    name.put("user", session.client().userId()).put("session", session.client().sessionId());
    sent.getPythonFunctionBuilder().setCommand(ByteString.copyFromUtf8(name.toString()));
  }

  /** Takes a call from the engine, and returns at once. */
  void take(JsonNode call) {
    String function = call.get("function").asText();
    if (!call.has("relation")) {
      STARTED.remove(function);
      Run run = runs.remove(function);
      if (run != null) {
        run.thread.shutdownNow();
        run.branch.client().channel().shutdown();
      }
      return;
    }
    Started started = STARTED.get(function);
    Run run = runs.computeIfAbsent(function, id -> new Run(
        started.session.branch(call.get("session").asText()),
        Executors.newSingleThreadExecutor(work -> Engine.daemon("iskra-foreachBatch", work))));
    run.thread.execute(() -> {
      ObjectNode answer = Json.MAPPER.createObjectNode().put("number", call.get("number").asLong());
      try {
        SparkSession.setActiveSession(run.branch);
        started.function.apply(
            run.branch.newDataset(started.encoder, relation -> {
              relation.getCachedRemoteRelationBuilder().setRelationId(call.get("relation").asText());
              return BoxedUnit.UNIT;
            }),
            call.get("batch").asLong());
      } catch (Throwable e) {
        answer.set("thrown", Thrown.describe(e));
      }
      engine.send(Map.of("answer", answer));
    });
  }
}
