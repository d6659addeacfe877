package iskra.worker;

import com.fasterxml.jackson.databind.JsonNode;
import iskra.common.AddedFiles;
import iskra.common.Json;
import iskra.common.Thrown;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.apache.spark.TaskContext$;
import org.apache.spark.TaskContextImpl;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;

/** Runs one call after another for an executor, which ends a worker whose call has failed. */
record Worker(Wire stream, Wire questions) implements Runnable {
  @Override
  public void run() {
    try (stream; questions) {
      JsonNode setup = Json.MAPPER.readTree(stream.read());
      AddedFiles.OF_WORKER.set(setup.get("files").asText());
      Thread.currentThread().setContextClassLoader(Loader.of(setup.path("jars"), setup.path("classes")));
      while (serve()) {
        // The executor has put this worker back in its pool.
      }
      questions.read(); // until the executor has read of the failure
    } catch (IOException e) {
      // The executor has ended this worker.
    }
  }

  /** Takes a call, and returns whether it succeeded. */
  private boolean serve() throws IOException {
    JsonNode call = Json.MAPPER.readTree(stream.read());
    List<byte[]> arguments = new ArrayList<>();
    while (arguments.size() < call.get("arguments").asInt()) {
      arguments.add(stream.read());
    }
    boolean inputEnded;
    try {
      inputEnded = runAsTask(new Request(arguments, call.get("partition").asInt()), call.get("task"));
    } catch (Throwable e) {
      byte[] failure = Json.MAPPER.writeValueAsBytes(Thrown.describe(e));
      questions.write(Wire.FAILURE, failure, failure.length);
      return false;
    } finally {
      System.out.flush();
    }
    Thread.interrupted(); // a function may have left this set, which would close the socket
    stream.write(Wire.END, new byte[0], 0);
    while (!inputEnded) {
      inputEnded = stream.read() == null;
    }
    return true;
  }

  private boolean runAsTask(Request request, JsonNode task) throws IOException {
    Properties properties = new Properties();
    task.get("properties").fields().forEachRemaining(p -> properties.put(p.getKey(), p.getValue().asText()));
    TaskContextImpl context =
        new TaskContextImpl(
            task.get("stage").asInt(), 0, task.get("partition").asInt(), task.get("id").asLong(), task.get("attempt").asInt(),
            task.get("partitions").asInt(), null, properties, null, new TaskMetrics(),
            new scala.math.BigDecimal(task.get("cpus").decimalValue()), TaskContextImpl.$lessinit$greater$default$12());
    TaskContext$.MODULE$.setTaskContext(context);
    Throwable failure = null;
    try (Rows rows = new Rows(request, stream)) {
      SQLConf.withExistingConf(request.settings(), () -> {
        Shapes.run(request, rows);
        return null;
      });
      rows.flush();
      return rows.hasEnded();
    } catch (Throwable e) {
      context.markTaskFailed(failure = e);
      throw e;
    } finally {
      context.markTaskCompleted(Option.apply(failure));
      TaskContext$.MODULE$.unset();
    }
  }
}
