package iskra.launcher;

import java.util.HashMap;
import java.util.Map;
import java.util.TimeZone;
import org.apache.spark.SparkContext;
import org.apache.spark.connect.proto.ConfigRequest;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSession$;
import org.apache.spark.sql.SparkSessionBuilder;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.connect.client.SparkConnectClient;
import scala.Function1;
import scala.jdk.javaapi.CollectionConverters;
import scala.runtime.BoxedUnit;

/** Starts the engine with the application's properties, as Spark's builder starts a SparkContext. */
final class Builder extends SparkSessionBuilder {
  private static final String REMOTE = "spark.remote";

  /** The last that was started. Guarded by the class. */
  private static Engine engine;

  @Override
  public boolean handleBuilderConfig(String key, String value) {
    return false;
  }

  @Override
  public SparkSessionBuilder withExtensions(Function1<SparkSessionExtensions, BoxedUnit> extend) {
    throw new UnsupportedOperationException("withExtensions changes Spark's own engine: " + Context.ONLY_SQL);
  }

  @Override
  public SparkSessionBuilder sparkContext(SparkContext context) {
    return this; // it can only be that of the running engine
  }

  @Override
  public SparkSession getOrCreate() {
    synchronized (Builder.class) {
      SparkSession$ sessions = SparkSession$.MODULE$;
      SparkSession existing = sessions.getActiveSession().orElse(sessions::getDefaultSession).getOrElse(() -> null);
      if (existing == null) {
        return create();
      }
      setModifiable(existing, CollectionConverters.asJava(options()));
      return existing;
    }
  }

  @Override
  public SparkSession create() {
    Map<String, String> options = CollectionConverters.asJava(options());
    Map<String, String> properties = new HashMap<>();
    System.getProperties().stringPropertyNames().stream()
        .filter(key -> key.startsWith("spark."))
        .forEach(key -> properties.put(key, System.getProperty(key)));
    properties.putAll(options);
    if (!properties.getOrDefault("spark.sql.extensions", "").isBlank()) {
      throw new UnsupportedOperationException("spark.sql.extensions changes Spark's own engine: " + Context.ONLY_SQL);
    }
    String remote = properties.remove(REMOTE);
    Session session;
    if (remote != null && remote.startsWith("sc://")) {
      session = Session.ofServer(SparkConnectClient.builder().loadFromEnvironment().connectionString(remote));
      properties.keySet().removeIf(key -> !key.startsWith("spark.sql.") && !options.containsKey(key));
      setModifiable(session, properties);
    } else {
      if (remote != null) {
        properties.put("spark.master", remote);
      }
      session = ofEngine(properties, options);
    }
    SparkSession$.MODULE$.setDefaultAndActiveSession(session);
    return session;
  }

  private static synchronized Session ofEngine(Map<String, String> properties, Map<String, String> options) {
    if (engine != null && engine.isRunning()) {
      Session session = Session.of(engine);
      setModifiable(session, options);
      return session;
    }
    String zone = TimeZone.getDefault().getID();
    properties.putIfAbsent("spark.sql.session.timeZone", zone);
    properties.putIfAbsent("spark.master", "local[*]");
    properties.merge("spark.driver.extraJavaOptions", "-Duser.timezone=" + zone, (a, b) -> a + " " + b); // for local workers
    String jars = System.getProperty("spark.jars");
    properties.compute("spark.jars", (key, set) -> set == null || set.equals(jars) ? jars : jars + "," + set);
    engine = new Engine(properties);
    return Session.of(engine);
  }

  /** As in Spark, what only a new application could take is passed over. */
  private static void setModifiable(SparkSession session, Map<String, String> options) {
    ConfigRequest.Set.Builder set = ConfigRequest.Set.newBuilder().setSilent(true);
    options.forEach((key, value) -> set.addPairsBuilder().setKey(key).setValue(value));
    ((org.apache.spark.sql.connect.SparkSession) session).client().config(ConfigRequest.Operation.newBuilder().setSet(set).build());
  }
}
