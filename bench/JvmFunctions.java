import static org.apache.spark.sql.functions.*;

import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;

/** Runs three functions over some rows each. `make bench-jvm` times the whole application. */
public class JvmFunctions {
  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().config("spark.ui.enabled", false).config("spark.log.level", "ERROR").getOrCreate();
    Dataset<Long> rows = spark.range(Long.parseLong(args[0]));
    System.out.println(rows.select(sum(udf((UDF1<Long, Long>) n -> n % 7, DataTypes.LongType).apply(col("id")))).head());
    UDF1<String, String> reverse = text -> new StringBuilder(text).reverse().toString();
    System.out.println(rows.select(max(udf(reverse, DataTypes.StringType).apply(col("id").cast("string")))).head());
    System.out.println(rows.map((MapFunction<Long, Long>) n -> n * 3, Encoders.LONG()).filter((FilterFunction<Long>) n -> n % 2 == 0).count());
    spark.stop();
  }
}
