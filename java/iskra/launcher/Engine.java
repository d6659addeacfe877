package iskra.launcher;

import com.fasterxml.jackson.databind.JsonNode;
import iskra.common.AddedFiles;
import iskra.common.Json;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.spark.sql.connect.client.SparkConnectClient;
import scala.collection.immutable.List$;

/** The child process that is the application's driver. internal/jvmbridge is the other end. */
final class Engine {
  final Map<String, String> properties;
  final JsonNode greeting;
  final Context context = new Context(this);
  final Queue<Session> sessions = new ConcurrentLinkedQueue<>();

  private final Process process;
  private final SocketChannel line;
  private final Batches batches = new Batches(this);

  /** Writes for all threads, since the interrupt of one that was writing would close the line. */
  private final ExecutorService writer = Executors.newSingleThreadExecutor(work -> daemon("iskra-engine-writer", work));

  private volatile boolean running = true;

  Engine(Map<String, String> properties) {
    this.properties = properties;
    try {
      Path folder = Files.createTempDirectory("iskra-"); // which is private
      Path socket = folder.resolve("driver");
      try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
        server.bind(UnixDomainSocketAddress.of(socket));
        ProcessBuilder command = new ProcessBuilder(Main.iskra, "jvm-driver", socket.toString()).inheritIO();
        command.environment().remove("ISKRA_CONF_FD");
        process = command.start();
        process.onExit().thenRun(() -> closeQuietly(server));
        line = server.accept();
      } catch (ClosedChannelException e) {
        throw new IllegalStateException("Iskra's driver did not start; see the standard error.");
      } finally {
        Files.deleteIfExists(socket);
        Files.delete(folder);
      }
      send(Map.of("properties", properties));
      BufferedReader in = new BufferedReader(Channels.newReader(line, StandardCharsets.UTF_8));
      String first = in.readLine();
      greeting = Json.MAPPER.readTree(first != null ? first : "{\"error\": \"see the standard error\"}");
      if (greeting.has("error")) {
        closeQuietly(line);
        throw new IllegalStateException("Iskra's driver did not start: " + greeting.get("error").asText());
      }
      AddedFiles.ofApplication = greeting.get("files").asText();
      daemon("iskra-engine", () -> listen(in)).start();
    } catch (IOException e) {
      throw new UncheckedIOException("Iskra's driver did not start", e);
    }
    Runtime.getRuntime().addShutdownHook(new Thread(this::end, "iskra-engine-end"));
  }

  /** Returns a client that never retries or reattaches: only the end of the driver breaks a call on loopback. */
  SparkConnectClient.Builder client() {
    return SparkConnectClient.builder()
        .host("localhost")
        .port(greeting.get("port").asInt())
        .token(greeting.get("token").asText())
        .disableReattachableExecute()
        .retryPolicy(List$.MODULE$.empty());
  }

  boolean isRunning() {
    return running;
  }

  void stop() {
    end();
    for (Session session; (session = sessions.poll()) != null; ) {
      session.disconnect();
    }
  }

  /** Returns when the driver has ended. */
  private void end() {
    running = false;
    send(Map.of("succeeded", !Main.failed));
    process.onExit().join();
  }

  void send(Object message) {
    writer.execute(() -> {
      try {
        ByteBuffer text = StandardCharsets.UTF_8.encode(Json.MAPPER.writeValueAsString(message) + "\n");
        while (text.hasRemaining()) {
          line.write(text);
        }
      } catch (IOException e) {
        closeQuietly(line); // which ends the driver, if it has not ended
      }
    });
  }

  private void listen(BufferedReader in) {
    try (in) {
      for (String call; (call = in.readLine()) != null; ) {
        batches.take(Json.MAPPER.readTree(call));
      }
    } catch (IOException e) {
      // The driver has gone either way.
    }
    int status = process.onExit().join().exitValue();
    if (running) {
      running = false;
      System.err.println("iskra submit: the application ends, since its driver has exited with status " + status);
      System.exit(1);
    }
  }

  static Thread daemon(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    thread.setContextClassLoader(Main.loader);
    return thread;
  }

  private static void closeQuietly(Closeable channel) {
    try {
      channel.close();
    } catch (IOException e) {
      // Nothing more can be done with it.
    }
  }
}
