package example

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.functions.sum

case class Order(shopper: String, amount: Double)
case class Total(shopper: String, amount: Double)

/** Totals some orders. Run it with: mvn package && iskra submit target/orders.jar */
object Orders {
  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().appName("orders").getOrCreate()
    import spark.implicits._

    Seq(Order("ada", 10), Order("bob", 7.25), Order("Ada", 5.5), Order("eve", 0)).toDS()
      .filter(_.amount > 0)
      .map(order => order.copy(shopper = order.shopper.capitalize))
      .groupBy($"shopper").agg(sum($"amount").as("amount"))
      .orderBy($"shopper").as[Total]
      .collect().foreach(println)
    spark.stop()
  }
}
