package iskra.launcher;

import iskra.common.Carried;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.conf.Configuration;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;
import scala.reflect.ClassTag;

/** What SQL applications ask of spark.sparkContext. Build has made all its other methods refuse. */
public final class Context extends SparkContext {
  static final String ONLY_SQL =
      "Iskra runs Java and Scala applications that use SparkSession, DataFrames, Datasets and SQL. See docs/java-scala.md.";

  private static final String HADOOP = "spark.hadoop.";
  private static final Set<String> LEVELS = Set.of("ALL", "DEBUG", "ERROR", "FATAL", "INFO", "OFF", "TRACE", "WARN");

  private final Engine engine;
  private final AtomicLong broadcasts = new AtomicLong();
  private Configuration hadoop;

  Context(Engine engine) {
    super((Void) null);
    this.engine = engine;
  }

  public static RuntimeException refusal(String method) {
    String what = method.equals("<init>") || method.startsWith("$lessinit") ? "new SparkContext" : "SparkContext." + method;
    return new UnsupportedOperationException(what + " is part of the RDD API, which is not supported on the JVM: " + ONLY_SQL);
  }

  /** JavaSparkContext asks for this, but only keeps it. */
  @Override
  public SparkEnv env() {
    return null;
  }

  @Override
  public String appName() {
    return engine.properties.get("spark.app.name");
  }

  @Override
  public String master() {
    return engine.properties.get("spark.master");
  }

  @Override
  public boolean isLocal() {
    return master().startsWith("local");
  }

  @Override
  public String applicationId() {
    return engine.greeting.get("id").asText();
  }

  @Override
  public int defaultParallelism() {
    return engine.greeting.get("parallelism").asInt();
  }

  @Override
  public String version() {
    return SparkSession.active().version();
  }

  @Override
  public SparkConf getConf() {
    SparkConf conf = new SparkConf(false);
    engine.properties.forEach(conf::set);
    return conf;
  }

  @Override
  public void setLogLevel(String name) {
    String level = name.toUpperCase(Locale.ROOT);
    if (!LEVELS.contains(level)) {
      throw new IllegalArgumentException("The log level " + name + " is not one of " + LEVELS);
    }
    Configurator.setRootLevel(Level.toLevel(level));
    engine.send(Map.of("logLevel", level));
  }

  @Override
  public void setCheckpointDir(String folder) {
    SparkSession.active().conf().set("spark.checkpoint.dir", folder);
  }

  /** Returns settings for Hadoop's own classes. The engine is told of each that is set. */
  @Override
  public synchronized Configuration hadoopConfiguration() {
    if (hadoop == null) {
      Configuration initial = new Configuration();
      engine.properties.forEach((key, value) -> {
        if (key.startsWith(HADOOP)) {
          initial.set(key.substring(HADOOP.length()), value);
        }
      });
      hadoop = new Configuration(initial) {
        @Override
        public void set(String name, String value, String source) {
          super.set(name, value, source);
          SparkSession.active().conf().set(HADOOP + name, value);
        }
      };
    }
    return hadoop;
  }

  @Override
  public <T> Broadcast<T> broadcast(T value, ClassTag<T> tag) {
    return new Carried<>(broadcasts.getAndIncrement(), value, tag);
  }

  @Override
  public boolean isStopped() {
    return !engine.isRunning();
  }

  @Override
  public void stop() {
    engine.stop();
  }
}
