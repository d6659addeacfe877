package cases;

import org.apache.spark.api.java.function.*;
import org.apache.spark.sql.*;

/** A client of a server, on Spark's own jars alone. Its arguments are the library's jar, and the folder of its own class. */
public class Remote {
  public static void main(String[] args) throws Exception {
    try (SparkSession spark = SparkSession.builder().config("spark.api.mode", "connect").getOrCreate()) {
      Dataset<String> names = spark.range(1).map((MapFunction<Long, String>) n -> library.Library.name(), Encoders.STRING());
      Runnable[] failing = {
        names::collect,
        () -> spark.sql("SELECT nope").collect(),
        () -> spark.sql("SELEC 1").collect(),
        () -> spark.sql("SELECT 1 / 0").collect(),
        () -> spark.sql("SELECT raise_error('stop')").collect(),
      };
      for (Runnable work : failing) {
        try {
          work.run();
        } catch (Exception e) {
          System.out.println(e);
        }
      }
      spark.addArtifact(args[0]);
      spark.addArtifact(args[1] + "/cases/Remote.class", "cases/Remote.class");
      System.out.println(names.collectAsList());
      try {
        spark.range(1).filter((FilterFunction<Long>) n -> { throw new IllegalArgumentException("mine"); }).count();
      } catch (Exception e) {
        e.printStackTrace(System.out);
      }
      try {
        spark.readStream().format("rate").load().writeStream().foreachBatch((VoidFunction2<Dataset<Row>, Long>) (rows, id) -> {}).start();
      } catch (Exception e) {
        System.out.println(e);
      }
    }
  }
}
