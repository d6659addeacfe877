package cases

import java.sql.{Date, Timestamp}
import java.time._

import org.apache.spark.{SparkFiles, TaskContext}
import org.apache.spark.sql._
import org.apache.spark.sql.expressions.{Aggregator, Window}
import org.apache.spark.sql.functions._

case class Everything(
  flag: Boolean, tiny: Byte, small: Short, boxed: java.lang.Integer, single: Float, text: String, bytes: Array[Byte], decimal: BigDecimal, big: BigInt,
  date: Date, time: Timestamp, localDate: LocalDate, instant: Instant, localTime: LocalDateTime, duration: Duration, period: Period,
  ints: Array[Int], set: Set[String], nested: Seq[Seq[Option[Long]]], map: Map[String, Address], inner: Option[Address], pair: (Int, String))

case class Mean(sum: Double, count: Long)

object Average extends Aggregator[Double, Mean, Double] {
  def zero = Mean(0, 0)
  def reduce(m: Mean, x: Double) = Mean(m.sum + x, m.count + 1)
  def merge(a: Mean, b: Mean) = Mean(a.sum + b.sum, a.count + b.count)
  def finish(m: Mean) = if (m.count == 0) -1 else m.sum / m.count
  def bufferEncoder = Encoders.product[Mean]
  def outputEncoder = Encoders.scalaDouble
}

object Totals extends Aggregator[Order, Mean, Mean] {
  def zero = Mean(0, 0)
  def reduce(m: Mean, o: Order) = Mean(m.sum + o.amount, m.count + 1)
  def merge(a: Mean, b: Mean) = Average.merge(a, b)
  def finish(m: Mean) = m
  def bufferEncoder = Encoders.product[Mean]
  def outputEncoder = Encoders.product[Mean]
}

/** Functions that run in tasks. */
object Functions extends Cases {
  import spark.implicits._

  def everything = Seq(
    Everything(true, 1, 2, 3, 1.5f, "żółw 🐢", Array(0, -1), BigDecimal("-1234567.000000000000000001"), BigInt("123456789012345678901234567890"),
      Date.valueOf("1500-02-20"), Timestamp.valueOf("2021-11-07 01:30:00.123456"), LocalDate.of(1, 1, 1), Instant.parse("1969-12-31T23:59:59.999999Z"),
      LocalDateTime.of(2021, 3, 14, 2, 30), Duration.ofSeconds(-90061), Period.of(1, 2, 0), Array(1, 2), Set("a"), Seq(Seq(Some(1L), None), null, Nil),
      Map("home" -> Address("x", None), "none" -> null), Some(Address(null, Some(1))), (1, "one")),
    Everything(false, 0, 0, null, Float.NaN, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, None, null)).toDS()

  example("scalar") {
    val (twice, shout, both) = (udf((n: Int) => n * 2), udf((s: String) => if (s == null) "?" else s.toUpperCase), udf((s: String, d: Double) => s"$s:$d"))
    print(people.select(twice($"age"), shout($"name"), both($"name", $"salary"), twice(twice($"age")) + 1, shout(twice($"age")), udf(() => 7).apply()))
    print(people.where(twice($"age") > 40).groupBy(shout($"address.city").as("city")).agg(sum(twice($"age"))).orderBy(shout($"city")))
    printNullable(people.select(udf((d: Option[Double]) => d.map(_ + 1)).apply($"salary"), udf((d: java.lang.Double) => d == null).apply($"salary"), twice(lit("4")), twice($"salary")))
    print(people.join(orders, shout($"name") === shout($"customer") && both($"name", $"amount") =!= "Ada:5.5").select("id"))
    spark.udf.register("twice", (n: Long) => n * 2)
    print(spark.sql("SELECT twice(id), twice(NULL) FROM range(2)"))
    print(spark.range(2).select(call_udf("twice", $"id"), twice.withName("named").asNondeterministic()($"id")))
  }
  example("guarded") {
    val (length, inverse) = (udf((s: String) => s.length), udf((n: Int) => 100 / n))
    printNullable(people.select(when($"name".isNotNull, length($"name")).otherwise(-1).as("a"), when($"name".isNull, 0).when(length($"name") > 2, length($"name") + 1).as("b"),
      ($"name".isNotNull && length($"name") > 1).as("c"), ($"name".isNull || length($"name") > 5).as("d"), coalesce(when($"name".isNull, 9), length($"name")).as("e"),
      when($"age" =!= 36, inverse(inverse($"age" - 36) + lit(1) / ($"age" - 36))).as("f")))
    print(people.where($"name".isNull || length($"name") < 3).select("age"))
    println(spark.range(200).select(when(rand() < 0.5, udf((n: Long) => n).apply($"id")).otherwise($"id").as("n")).agg(sum("n")).head())
  }
  example("nested") {
    print(people.select(udf((t: Seq[String]) => Option(t).map(_.reverse)).apply($"tags").as("a"), when($"address".isNotNull, udf((a: Address) => a.zip.map(_ => a.copy(zip = None))).apply($"address")).as("b"),
      udf((r: Row) => if (r == null) null else r.getAs[String]("city")).apply($"address").as("c"), udf((n: Int) => Map(n -> (n, Seq(n)))).apply($"age").as("d"),
      udf((rs: Seq[Row]) => rs.map(_.getInt(0))).apply(array(struct($"age"))).as("e")))
    print(people.select(explode(udf((n: Int) => Seq(n, n + 1)).apply($"age"))))
    print(spark.sql("SELECT 1.25BD d, DATE'2020-02-29' day, TIMESTAMP'2020-06-01 12:00:00' t").select(udf((d: java.math.BigDecimal) => d.toString).apply($"d"),
      udf((d: BigDecimal) => d / 3).apply($"d"), udf((d: LocalDate) => d.plusDays(1)).apply($"day"), udf((t: Timestamp) => t.getTime).apply($"t"),
      udf((t: Instant) => t.toString).apply($"day"), udf((s: String) => s).apply($"t")))
  }
  example("every type") {
    everything.map(identity).show(false)
    println(everything.map(identity).schema == everything.schema)
    everything.select(udf((e: Everything) => e).apply(struct($"*")).as("e")).select("e.*").show(false)
    print(everything.map(e => e.productIterator.map(text).mkString("|")))
    everything.toDF().map(row => row)(Encoders.row(everything.schema)).show(false)
  }
  example("map and filter") {
    print(people.filter(_.age > 20).map(p => p.copy(age = p.age + 1)).filter(_.address != null))
    print(people.map(_.age).filter(_ > 20))
    print(people.map(p => (p.name, p.salary)))
    print(people.map(_.salary))
    print(people.flatMap(p => Option(p.tags).getOrElse(Nil)))
    print(people.toDF().filter(r => r.getAs[Int]("age") < 40).map(r => r.getString(0)))
    print(people.select($"address.zip", lit(0).as("extra"), $"address.city").as[Address].map(_.toString))
    print(people.select($"age", $"name").as[(Long, String)].map(_.swap))
    print(spark.range(0, 10, 1, 3).mapPartitions(rows => Iterator(TaskContext.getPartitionId() -> rows.size)))
    print(spark.range(0, 0, 1, 2).union(spark.range(0, 1, 1, 1)).coalesce(1).mapPartitions(rows => rows.map(_ + 1)))
    println(spark.range(0, 100000, 1, 2).as[Long].flatMap(n => Seq(n, -n, 1L)).filter(_ != 0).reduce(_ + _))
    println(spark.range(0, 100000, 1, 1).mapPartitions(_.take(3)).collect().toSeq -> spark.range(Long.MaxValue).map(_ + 1).head())
    println(orders.reduce((a, b) => if (a.amount > b.amount) a else b))
    print(orders.select($"id".as[Long], struct($"customer", $"amount").as[(String, Double)]))
    print(people.map(p => Address(p.name, None))(Encoders.javaSerialization[Address]).map(_.city))
  }
  example("groups") {
    val byCustomer = orders.groupByKey(_.customer)
    print(byCustomer.mapGroups((customer, all) => (customer, all.map(_.amount).sum)))
    print(byCustomer.flatMapSortedGroups($"day".desc)((_, all) => all.take(1)))
    print(byCustomer.count().toDF("key", "n"))
    print(byCustomer.keys)
    print(byCustomer.reduceGroups((a, b) => if (a.id > b.id) a else b).toDF("key", "last"))
    printNullable(byCustomer.mapValues(_.amount).reduceGroups(_ + _).toDF("key", "sum"))
    print(byCustomer.agg(sum($"amount").as[Double], Totals.toColumn.name("totals")).toDF("key", "sum", "totals"))
    print(people.groupByKey(p => (p.age, p.name == null)).mapGroups((key, all) => (key, all.size)))
    printNullable(people.groupByKey(p => Address(p.name, None)).count())
    print(orders.groupBy($"customer").as[String, Order].mapGroups((customer, all) => customer -> all.size))
    print(Seq("a b", "b c b").toDS().flatMap(_.split(" ")).groupByKey(identity).count().toDF("word", "n"))
    print(people.groupByKey(_.name).cogroupSorted(byCustomer)($"age")($"id".desc)((name, ps, os) => Iterator((name, ps.map(_.age).toSeq, os.map(_.id).toSeq))))
  }
  example("aggregators") {
    val average = udaf(Average)
    print(orders.groupBy("customer").agg(average($"amount").as("a"), average($"id").as("b"), count("*")))
    print(orders.select(Totals.toColumn))
    print(orders.where($"id" < 0).agg(average($"amount").as("a")))
    print(orders.where($"id" < 0).agg(average($"amount").as("a"), max("id")))
    print(orders.groupBy(year($"day").as("y")).pivot("customer").agg(average($"amount")))
    print(orders.select($"id", average($"amount").over(Window.partitionBy("customer")).as("a"), average($"amount").over(Window.orderBy("id").rowsBetween(-1, 0)).as("b")))
    spark.udf.register("totals", udaf(Totals))
    orders.createOrReplaceTempView("orders")
    print(spark.sql("SELECT customer, totals(id, customer, amount, day).count AS n FROM orders GROUP BY customer"))
  }
  example("effects") {
    val dir = folder()
    orders.repartition(2).foreach(o => new java.io.File(dir, s"order-${o.id}").createNewFile(): Unit)
    spark.range(0, 4, 1, 2).foreachPartition { rows: Iterator[java.lang.Long] =>
      val name = s"part-${TaskContext.get().partitionId()}-${rows.size}"
      TaskContext.get().addTaskCompletionListener[Unit](_ => new java.io.File(dir, name).createNewFile())
      ()
    }
    println(new java.io.File(dir).list().sorted.toSeq)
    val names = spark.sparkContext.broadcast(Map("Ada" -> "Lovelace"))
    print(orders.map(o => names.value.getOrElse(o.customer, "?")))
    println(scala.io.Source.fromFile(SparkFiles.get("greeting.txt")).mkString)
    print(spark.range(1).map(_ => scala.io.Source.fromFile(SparkFiles.get("greeting.txt")).mkString + " " + library.Library.name()))
  }
  example("exceptions") {
    val broken = udf((n: Int) => if (n > 40) throw new IllegalStateException("too old") else n)
    failure(people.select(broken($"age")).collect())
    thrown("too old")(people.select(broken($"age")).collect())
    thrown("no such luck")(orders.repartition(2).map(o => if (o.id > 2) throw new RuntimeException("wrapped", new java.io.IOException("no such luck")) else o).show())
    println(people.select(broken(lit(1))).count())
  }
}
