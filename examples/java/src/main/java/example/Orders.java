package example;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.udf;

import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.expressions.UserDefinedFunction;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Totals some orders. Run it with: mvn package && iskra submit target/orders.jar */
public class Orders {
  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().appName("orders").getOrCreate();
    Dataset<Row> orders = spark.createDataFrame(
        List.of(RowFactory.create("Ada", 10.0), RowFactory.create("Bob", 7.25), RowFactory.create("Ada", 5.5)),
        StructType.fromDDL("shopper STRING, amount DOUBLE"));
    UserDefinedFunction code =
        udf((UDF1<String, String>) name -> name.substring(0, 2).toUpperCase(Locale.ROOT), DataTypes.StringType);

    orders.groupBy("shopper").agg(sum("amount").as("amount"))
        .withColumn("code", code.apply(col("shopper")))
        .orderBy("shopper")
        .show();
    spark.stop();
  }
}
