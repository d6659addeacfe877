package cases;

import java.util.List;
import java.util.concurrent.Callable;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.*;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.sql.*;

/** Starts, fails and ends in the way that its first argument names. */
public class Life {
  static SparkSession spark;

  static void attempt(Callable<?> work) {
    try {
      System.out.println(work.call());
    } catch (Throwable e) {
      System.out.println(e);
    }
  }

  static long worker() {
    return spark.range(1).map((MapFunction<Long, Long>) n -> ProcessHandle.current().pid(), Encoders.LONG()).head();
  }

  public static void main(String[] args) throws Exception {
    SparkSession.Builder builder = SparkSession.builder();
    spark = (args[0].equals("master") ? builder.master(args[1]) : builder).getOrCreate();
    switch (args[0]) {
      case "exit" -> System.exit(3);
      case "throw" -> throw new IllegalStateException("thrown by main");
      case "master" -> {
        for (int i = 0; i < 2; i++) {
          System.out.println(spark.sparkContext().defaultParallelism() + " " + spark.range(5).count() + " " + ProcessHandle.current().descendants().anyMatch(p -> p.info().command().orElse("").endsWith("java")));
          spark.stop();
          spark = SparkSession.builder().master("local[1]").getOrCreate();
        }
      }
      case "wait" -> {
        ProcessHandle worker = ProcessHandle.of(worker()).get();
        String token = ((org.apache.spark.sql.connect.SparkSession) spark).client().configuration().token().get();
        System.out.println("ready worker=" + worker.pid() + " driver=" + worker.parent().get().pid() + " token=" + token);
        Thread.sleep(Long.MAX_VALUE);
      }
      case "workers" -> {
        long first = worker();
        System.out.println("pooled " + (worker() == first));
        attempt(() -> spark.range(1).map((MapFunction<Long, Long>) n -> { System.exit(7); return n; }, Encoders.LONG()).head());
        long second = worker();
        System.out.println("restarted " + (second != first));
        java.io.File spinning = new java.io.File("spinning");
        new Thread(() -> {
          while (!spinning.exists()) {
            Thread.yield();
          }
          spark.interruptAll();
        }).start();
        attempt(() -> spark.range(1).map((MapFunction<Long, Long>) n -> {
          spinning.createNewFile();
          while (true) {
            try {
              Thread.sleep(1000);
            } catch (InterruptedException ignored) {
              // It is deaf on purpose.
            }
          }
        }, Encoders.LONG()).head());
        ProcessHandle.of(second).ifPresent(p -> p.onExit().join());
        System.out.println("replaced " + (worker() != second));
      }
      case "refused" -> {
        attempt(() -> new JavaSparkContext(new SparkConf()));
        attempt(() -> new JavaSparkContext(spark.sparkContext()).parallelize(List.of(1)));
        attempt(() -> spark.sparkContext().longAccumulator());
        attempt(() -> spark.range(1).rdd());
        attempt(() -> spark.range(1).javaRDD());
        attempt(() -> new VectorAssembler().uid());
        attempt(() -> spark.range(1).groupByKey((MapFunction<Long, Long>) n -> n, Encoders.LONG())
            .mapGroupsWithState((MapGroupsWithStateFunction<Long, Long, Long, Long>) (k, v, s) -> k, Encoders.LONG(), Encoders.LONG()).count());
      }
      case "load" -> System.out.println(Class.forName(args[1]).getSimpleName() + " "
          + spark.range(1).map((MapFunction<Long, String>) n -> Class.forName(args[1]).getSimpleName(), Encoders.STRING()).head());
      case "count" -> {
        long count = spark.range(10).filter((FilterFunction<Long>) n -> !library.Library.name().isEmpty() && n > 2).count();
        java.nio.file.Files.writeString(java.nio.file.Path.of(args[1]), "" + count);
      }
      default -> throw new IllegalArgumentException(args[0]);
    }
  }
}
