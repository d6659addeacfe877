package iskra.launcher;

import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.SparkContext;
import org.apache.spark.connect.proto.Command;
import org.apache.spark.connect.proto.ExecutePlanResponse;
import org.apache.spark.connect.proto.Relation;
import org.apache.spark.connect.proto.Relation.RelTypeCase;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.encoders.AgnosticEncoder;
import org.apache.spark.sql.connect.Dataset;
import org.apache.spark.sql.connect.SparkSession;
import org.apache.spark.sql.connect.client.SparkConnectClient;
import scala.Function1;
import scala.collection.immutable.Seq;
import scala.runtime.BoxedUnit;

/** A Connect session that behaves as a classic one where applications depend on that. */
final class Session extends SparkSession {
  private static final AtomicLong PLAN_IDS = new AtomicLong();

  /** The steps that classic Spark refuses at once if they name a file, table or column that is missing. */
  private static final Set<RelTypeCase> CHECKED =
      EnumSet.of(
          RelTypeCase.READ, RelTypeCase.PROJECT, RelTypeCase.FILTER, RelTypeCase.JOIN, RelTypeCase.SET_OP,
          RelTypeCase.SORT, RelTypeCase.AGGREGATE, RelTypeCase.WITH_COLUMNS, RelTypeCase.TO_DF, RelTypeCase.TO_SCHEMA,
          RelTypeCase.DEDUPLICATE, RelTypeCase.UNPIVOT);

  /** Null for the client of a server. */
  private final transient Engine engine;

  /** The session whose Datasets this one can combine with its own, or null. */
  private final transient Session parent;

  private Session(SparkConnectClient.Builder client, Engine engine, Session parent) {
    super(client.userAgent(Hooks.CLIENT).build(), PLAN_IDS);
    this.engine = engine;
    this.parent = parent;
  }

  static Session of(Engine engine) {
    Session session = new Session(engine.client(), engine, null);
    engine.sessions.add(session);
    return session;
  }

  static Session ofServer(SparkConnectClient.Builder client) {
    Session session = new Session(client, null, null);
    Main.JARS.forEach(jar -> session.addArtifact(jar.toUri()));
    return session;
  }

  /** Returns the client of a branch that the engine has made. */
  Session branch(String id) {
    return new Session(engine.client().sessionId(id), engine, this);
  }

  @Override
  public SparkSession newSession() {
    return engine != null ? of(engine) : ofServer(new SparkConnectClient.Builder(client().configuration()));
  }

  @Override
  public String sessionId() {
    return parent != null ? parent.sessionId() : super.sessionId();
  }

  @Override
  public SparkContext sparkContext() {
    return engine != null ? engine.context : super.sparkContext();
  }

  @Override
  public boolean isUsable() {
    return super.isUsable() && (engine == null || engine.isRunning());
  }

  @Override
  public <T> Dataset<T> newDataset(AgnosticEncoder<T> encoder, Seq<Column> columns, Function1<Relation.Builder, BoxedUnit> build) {
    Dataset<T> dataset = super.newDataset(encoder, columns, build);
    if (engine != null && CHECKED.contains(dataset.plan().getRoot().getRelTypeCase())) {
      dataset.schema();
    }
    return dataset;
  }

  @Override
  public Seq<ExecutePlanResponse> execute(Command command) {
    if (engine != null && command.getWriteStreamOperationStart().hasForeachBatch()) {
      Command.Builder named = command.toBuilder();
      Batches.name(this, named.getWriteStreamOperationStartBuilder().getForeachBatchBuilder());
      command = named.build();
    }
    return super.execute(command);
  }

  /** As in classic Spark, stopping any session stops the application's driver. */
  @Override
  public void close() {
    if (engine != null) {
      engine.stop();
    } else {
      super.close();
    }
  }

  /** Frees the client of a driver that has ended. */
  void disconnect() {
    releaseSessionOnClose_$eq(false);
    super.close();
  }

  /** A function that has captured its session without using it can still be sent. */
  private Object writeReplace() {
    return null;
  }
}
