package cases

import java.nio.file.Files
import scala.util.control.NonFatal

import org.apache.spark.SparkThrowable
import org.apache.spark.sql._

case class Address(city: String, zip: Option[Int])
case class Person(name: String, age: Int, salary: Option[Double], tags: Seq[String], address: Address)
case class Order(id: Long, customer: String, amount: Double, day: java.sql.Date)

/** A program of named cases, whose output is compared with Spark's. Arguments choose some. */
abstract class Cases {
  lazy val spark: SparkSession = SparkSession.builder().appName("cases")
    .config("spark.sql.shuffle.partitions", 3).config("spark.sql.session.timeZone", "America/New_York")
    .config("spark.ui.enabled", false).config("my.own", "setting").getOrCreate()

  private var all = Vector.empty[(String, () => Any)]

  def example(name: String)(body: => Any): Unit = all :+= (name -> (() => body))

  def folder(): String = Files.createTempDirectory(java.nio.file.Path.of("."), "case").toAbsolutePath.normalize.toString

  /** Prints the schema, and the rows in order of their text. */
  def print(rows: Dataset[_]): Unit = {
    println(rows.schema.toDDL)
    rows.collect().map(text).sorted.foreach(println)
  }

  /** The same, where Iskra may allow nulls that Spark knows there cannot be. */
  def printNullable(rows: Dataset[_]): Unit = {
    println(rows.schema.simpleString)
    rows.collect().map(text).sorted.foreach(println)
  }

  def text(value: Any): String = value match {
    case a: Array[_] => a.map(text).mkString("Array(", ", ", ")")
    case s: scala.collection.Seq[_] => s.map(text).mkString("Seq(", ", ", ")")
    case r: Row => r.toSeq.map(text).mkString("[", ", ", "]")
    case other => String.valueOf(other)
  }

  def failure(body: => Any): Unit =
    try { body; println("no error") } catch {
      case e: SparkThrowable => println(s"${e.isInstanceOf[AnalysisException]} ${e.getCondition.takeWhile(_ != '.')} ${e.getSqlState}")
    }

  /** Prints whether some exception in the chain has a message, and a frame of this program. */
  def thrown(message: String)(body: => Any): Unit =
    try { body; println("no error") } catch {
      case NonFatal(e) =>
        val chain = Iterator.iterate(e)(_.getCause).takeWhile(_ != null).toSeq
        println(s"${e.getClass.getSimpleName} ${chain.last.getMessage.contains(message)} ${chain.last.getStackTrace.head.getClassName}")
    }

  def people: Dataset[Person] = spark.createDataset(Seq(
    Person("Ada", 36, Some(120.5), Seq("math", "code"), Address("London", Some(1))),
    Person("Bob", 17, None, Nil, Address("Paris", None)),
    Person("Cyd", 52, Some(80), Seq("code"), null),
    Person(null, 36, Some(1), null, Address("London", Some(2)))))(Encoders.product[Person])

  def orders: Dataset[Order] = spark.createDataset(Seq(
    (1L, "Ada", 10.0, "2024-01-31"), (2L, "Ada", 5.5, "2024-02-29"), (3L, "Bob", 7.25, "2024-02-01"), (4L, "Eve", 1.0, "2023-12-31"))
    .map { case (id, customer, amount, day) => Order(id, customer, amount, java.sql.Date.valueOf(day)) })(Encoders.product[Order])

  def main(args: Array[String]): Unit = {
    spark.sparkContext.setLogLevel("ERROR")
    for ((name, body) <- all if args.isEmpty || args.contains(name)) {
      println(s"== $name")
      try body() catch { case e: Throwable => println(s"FAILED: $e") }
    }
    spark.stop()
  }
}
