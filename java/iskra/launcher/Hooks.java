package iskra.launcher;

import java.util.Arrays;
import org.apache.spark.SparkThrowableHelper$;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSession$;
import org.apache.spark.sql.SparkSessionBuilder;
import org.apache.spark.sql.SparkSessionCompanion;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connect.DataStreamWriter;
import org.apache.spark.sql.connect.RelationalGroupedDataset;
import org.apache.spark.sql.types.NumericType;
import scala.Function2;
import scala.Option;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.runtime.BoxedUnit;

/** What Build has Spark's client call. */
public final class Hooks {
  /** The client's name, and the parameter that then has an error's message: see internal/connect/failure_jvm.go. */
  static final String CLIENT = "iskra-launcher";

  private Hooks() {}

  /** Makes classic sessions and Connect ones alike. */
  public static SparkSessionCompanion lookupCompanion(SparkSession$ sessions, String name) {
    return new SparkSessionCompanion() {
      @Override
      public SparkSessionBuilder builder() {
        return new Builder();
      }

      @Override
      public Option<SparkSession> tryCastToImplementation(SparkSession session) {
        return Option.apply(session);
      }
    };
  }

  /** Ends a table with an empty line, as classic Spark does. */
  public static void show(org.apache.spark.sql.connect.Dataset<?> dataset, int rows, int width, boolean vertical) {
    dataset.show$spark(rows, width, vertical);
    scala.Console.println();
  }

  /** Takes no names for all numeric columns, as classic Spark does. The client would aggregate none. */
  public static Seq<Column> selectNumericColumns(RelationalGroupedDataset groups, Seq<String> names) {
    if (names.isEmpty()) {
      names = CollectionConverters.asScala(Arrays.stream(groups.df().schema().fields())
          .filter(field -> field.dataType() instanceof NumericType)
          .map(field -> QuotingUtils.quoteIdentifier(field.name()))
          .toList()).toList();
    }
    return groups.selectNumericColumns$spark(names);
  }

  public static <T> DataStreamWriter<T> foreachBatch(
      DataStreamWriter<T> writer, Function2<Dataset<T>, Object, BoxedUnit> function) {
    return writer.foreachBatch$spark(Batches.keep(function));
  }

  public static String getMessage(
      SparkThrowableHelper$ helper, String condition, Map<String, String> parameters, String context) {
    Option<String> message = parameters.get(CLIENT);
    return message.isDefined() ? message.get() : helper.getMessage$spark(condition, parameters, context);
  }
}
