package iskra.worker;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import iskra.common.Json;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;

/**
 * The JVM whose threads are an executor's workers. Its input is a socket, on which it answers the
 * requests of internal/pyworker/daemon.go. When that closes, for whatever reason, it ends at once.
 * Start reading at Worker.
 */
public final class Main {
  private final Map<Integer, Thread> workers = new HashMap<>();
  private int lastWorker;

  private Main() {}

  public static void main(String[] args) {
    InputStream in = System.in;
    System.setIn(InputStream.nullInputStream());
    try {
      OutputStream out = new FileOutputStream(FileDescriptor.in);
      reply(out, Json.MAPPER.createObjectNode());
      Main daemon = new Main();
      for (Iterator<JsonNode> requests = Json.MAPPER.readerFor(JsonNode.class).readValues(in); requests.hasNext(); ) {
        reply(out, daemon.answer(requests.next()));
      }
    } catch (IOException e) {
      // The executor has gone.
    } finally {
      ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
      Runtime.getRuntime().halt(0);
    }
  }

  private static void reply(OutputStream out, ObjectNode reply) throws IOException {
    out.write((reply + "\n").getBytes(StandardCharsets.UTF_8));
  }

  private ObjectNode answer(JsonNode request) {
    ObjectNode reply = Json.MAPPER.createObjectNode();
    if (request.has("connect")) {
      try {
        UnixDomainSocketAddress address = UnixDomainSocketAddress.of(request.get("connect").asText());
        Worker worker = new Worker(new Wire(SocketChannel.open(address)), new Wire(SocketChannel.open(address)));
        Thread thread = new Thread(worker, "worker-" + ++lastWorker);
        thread.start();
        workers.put(lastWorker, thread);
        reply.put("pid", lastWorker);
      } catch (IOException | OutOfMemoryError e) {
        reply.put("error", "cannot start a worker: " + e);
      }
    } else if (request.has("end")) {
      Thread thread = workers.get(request.get("end").asInt());
      thread.interrupt();
      if (thread.isAlive()) {
        reply.put("running", true);
      } else {
        workers.remove(request.get("end").asInt());
      }
    }
    return reply;
  }
}
