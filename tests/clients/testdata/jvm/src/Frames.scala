package cases

import java.time._
import scala.jdk.CollectionConverters._

import org.apache.spark.sql._
import org.apache.spark.sql.expressions.Window
import org.apache.spark.sql.functions._
import org.apache.spark.sql.types._
import org.apache.spark.storage.StorageLevel

/** DataFrames and SQL, with no functions of the program's own. */
object Frames extends Cases {
  import spark.implicits._

  example("session") {
    println(Seq(spark.conf.get("my.own"), spark.conf.get("spark.app.name"), spark.sparkContext.appName, spark.sparkContext.master))
    println(SparkSession.builder().config("spark.sql.shuffle.partitions", 5).config("spark.executor.memory", "1g").getOrCreate() eq spark)
    println(spark.conf.get("spark.sql.shuffle.partitions"))
    spark.conf.set("spark.sql.shuffle.partitions", 3)
    println(SparkSession.active eq spark)
    people.createOrReplaceTempView("mine")
    println(spark.newSession().catalog.tableExists("mine"))
    println(spark.sqlContext.sql("select 1").count())
  }
  example("show") {
    people.show()
    people.show(2, truncate = false)
    orders.show(1, 5, vertical = true)
    people.printSchema()
    println(people.dtypes.toSeq)
    println(people)
  }
  example("actions") {
    println(Seq(people.count(), people.head(), people.take(2).length, people.tail(1).toSeq, people.isEmpty, people.limit(0).isEmpty))
    println(orders.toLocalIterator().asScala.map(_.id).toList)
    println(orders.select($"amount".as[Double]).collectAsList())
    println(spark.emptyDataFrame.count() -> spark.emptyDataset[Order].columns.toSeq)
    orders.toJSON.collect().foreach(println)
  }
  example("operators") {
    print(people.select($"age" + 1, -$"age", $"age" % 5, $"age" / 2, $"age" =!= 36, $"name" <=> null, !($"age" > 20), $"age".between(20, 40),
      $"age".isin(17, 52), $"age".isInCollection(Set(36)), $"name".like("A%"), $"name".ilike("a%"), $"name".rlike("^B"), $"name".substr(1, 2),
      $"name".startsWith("C"), $"name".contains("o"), $"salary".isNull, $"salary".isNaN, $"age".bitwiseAND(4), $"age" > 1 && $"age" < 40 || $"name".isNull))
    print(people.select($"address.city", $"address".getField("zip"), get($"tags", lit(0)), $"age".cast("string"), $"name".try_cast(IntegerType),
      $"address".withField("x", lit(1)).dropFields("zip"), when($"age" > 40, "old").when($"age" > 20, "mid").otherwise("young")))
    val p = people
    print(p.select(p("name"), col("address.*"), expr("age * 2 AS twice")).where("twice > 40"))
    print(p.select(p.colRegex("`.*a.e`")))
  }
  example("literals") {
    print(spark.range(1).select(lit(1.toByte), lit(2.toShort), lit(3L), lit(1.5f), lit(BigDecimal("12.340")), lit('c'), lit(null), lit(Array[Byte](1)),
      lit(LocalDate.of(2020, 2, 29)), lit(Instant.parse("2020-01-01T00:00:00Z")).as("i"), lit(LocalDateTime.of(2020, 1, 1, 1, 1)),
      lit(java.sql.Timestamp.valueOf("2021-03-04 05:06:07.8")).as("t"), lit(Duration.ofHours(25)), lit(Period.ofMonths(14))))
    print(spark.range(1).select(lit(Array(1, 2)).as("a"), typedLit(Seq("a", null)).as("b"), typedLit(Map("k" -> 1)).as("c"), typedLit((1, "x")).as("d"),
      typedLit(Option.empty[Int]).as("e"), typedLit(Seq.empty[Int]).as("f"), typedLit(Map("k" -> Seq(1.5))).as("g"), typedLit(Seq(Address("x", None))).as("h")))
  }
  example("functions") {
    print(orders.select(upper($"customer"), concat_ws("-", $"id", $"customer"), substring($"customer", 1, 2), lpad($"customer", 5, "*"), split($"customer", "d"),
      regexp_replace($"customer", "[aeiou]", "_"), regexp_extract($"customer", "(.)(.)", 2), trim($"customer", "Aa"), ltrim($"customer", "A"), instr($"customer", "a"),
      locate("a", $"customer"), format_string("%03d", $"id"), format_number($"amount", 1), translate($"customer", "Ab", "xy"), repeat($"customer", 2)))
    print(orders.select(round($"amount"), round($"amount", 1), bround($"amount", 1), pow($"amount", 2), log(2, $"amount"), log($"amount"), ceil($"amount"), negate($"id"),
      greatest($"id", $"amount"), pmod($"id", lit(3)), shiftleft($"id", 1), bitwise_not($"id"), hash($"id"), xxhash64($"customer"), sha2($"customer", 256), signum($"id")))
    print(orders.select(year($"day"), date_add($"day", 1), add_months($"day", 1), datediff($"day", lit("2024-01-01")), date_format($"day", "MMM d"), last_day($"day"),
      trunc($"day", "month"), date_trunc("year", $"day"), unix_timestamp($"day"), to_date(lit("1/2/2020"), "d/M/yyyy"), from_unixtime($"id"), next_day($"day", "Mon"),
      months_between($"day", lit("2024-01-31")), timestamp_add("DAY", $"id", $"day").as("later"), timestamp_diff("DAY", $"day", lit("2024-03-01")).as("until")))
    print(people.select(size($"tags"), array_contains($"tags", "code"), sort_array($"tags"), array_join($"tags", "+"), slice($"tags", 1, 1), array_sort($"tags").as("s"),
      transform($"tags", t => upper(t)).as("t"), filter($"tags", (_, i) => i > 0).as("f"), exists($"tags", _ === "math").as("e"),
      aggregate($"tags", lit(0), (n, t) => n + length(t)).as("n"), map(lit("k"), $"age"), struct($"name", $"age"), coalesce($"salary", lit(0))))
    print(people.select($"name", posexplode_outer($"tags")))
  }
  example("json") {
    val schema = new StructType().add("a", IntegerType).add("b", ArrayType(StringType))
    val lines = Seq("""{"a": 1, "b": ["x"]}""", """{"a": 2}""").toDS()
    print(lines.select(from_json($"value", schema).as("s"), from_json($"value", "a INT", Map("mode" -> "FAILFAST")).as("t"), get_json_object($"value", "$.a")))
    print(lines.select(json_tuple($"value", "a", "b")))
    print(people.select(to_json(struct($"*")).as("json")))
    print(spark.read.json(lines))
    print(spark.read.option("header", true).option("inferSchema", true).csv(Seq("a,b", "1,x").toDS()))
    print(Seq("1,x").toDF("c").select(from_csv($"c", StructType.fromDDL("a INT, b STRING"), Map.empty[String, String]).as("row")))
  }
  example("aggregates") {
    print(orders.groupBy("customer").agg(count("*"), count($"*"), sum("amount"), avg($"amount"), countDistinct("id", "day"), sum_distinct($"id"), max_by($"id", $"day"),
      sort_array(collect_list("id")), approx_count_distinct("id"), stddev("amount"), percentile_approx($"amount", lit(0.5), lit(100))))
    print(orders.coalesce(1).agg(first("customer"), last($"customer", ignoreNulls = true), mode($"customer"), median($"id"), corr("id", "amount").cast("float")))
    print(orders.groupBy($"customer").agg("amount" -> "max", "*" -> "count"))
    print(orders.groupBy(year($"day")).count())
    print(orders.groupBy("customer").sum())
    print(orders.groupBy().mean("amount"))
    print(orders.rollup("customer").agg(grouping("customer"), grouping_id(), sum("id")))
    print(orders.cube($"customer", year($"day").as("y")).count())
    print(orders.groupBy(year($"day").as("y")).pivot("customer").sum("amount"))
    print(orders.groupBy("customer").pivot(month($"day"), Seq(1, 2)).agg(count("id").as("n"), max("id").as("m")))
    print(orders.groupBy(window($"day", "30 days")).count())
    print(orders.unpivot(Array($"customer"), Array($"id", $"amount"), "what", "value"))
  }
  example("windows") {
    val w = Window.partitionBy("customer").orderBy($"day".desc)
    print(orders.select($"id", row_number().over(w).as("r"), lag("amount", 1).over(w).as("lag"), lead($"amount", 1, 0.0).over(w).as("lead"), ntile(2).over(w).as("n"),
      nth_value($"id", 2).over(w).as("nth"), sum("amount").over(w.rowsBetween(Window.unboundedPreceding, Window.currentRow)).as("run"),
      avg("amount").over(Window.orderBy("id").rangeBetween(-1, 1)).as("near"), count("*").over().as("all"), max("id").over(w.rowsBetween(-1, 0)).as("m")))
  }
  example("joins") {
    val (p, o) = (people.toDF(), orders.toDF())
    print(p.join(o, p("name") === o("customer"), "left_outer").select(p("name"), o("id")))
    print(p.as("p").join(broadcast(o.as("o")), $"p.name" === $"o.customer").select("p.age", "o.*"))
    print(p.select($"name".as("customer"), $"age").join(o, Seq("customer"), "full").drop("day"))
    print(p.join(o, $"name" === $"customer", "left_anti").select("name"))
    print(o.as("a").join(o.as("b"), $"a.id" + 1 === $"b.id").select($"a.id", $"b.id"))
    print(o.select("id").crossJoin(spark.range(2).toDF("n")).hint("coalesce", 1).where($"id" < 2))
    print(o.where($"amount" > o.select(avg("amount")).scalar()).select("id"))
    print(people.joinWith(orders, $"name" === $"customer", "full_outer"))
    print(orders.as("o").joinWith(Seq(1L, 9L).toDS().as("n"), $"o.id" === $"n.value", "right"))
    val (a, b) = (people, orders)
    print(a.joinWith(b, a("name") === b("customer")).select($"_1.age", $"_2.id"))
  }
  example("reshaping") {
    val o = orders.toDF()
    print(o.withColumn("x", $"id" * 2).withColumnRenamed("id", "key").withColumns(Map("y" -> lit(1))).drop($"day").drop("amount", "none"))
    print(o.select("customer").union(Seq("Zed").toDF()).distinct().except(Seq("Bob").toDF()))
    print(o.select("id", "customer").unionByName(Seq(("Zed", 1.5)).toDF("customer", "z"), allowMissingColumns = true))
    print(o.dropDuplicates("customer").select("customer"))
    println(o.orderBy(desc("customer"), $"id".asc_nulls_last).offset(1).limit(2).select("id").as[Long].collect().toSeq)
    println(o.repartition(2, $"customer").sortWithinPartitions("id").repartitionByRange(2, $"id").repartition(3).count())
    println(o.randomSplit(Array(0.5, 0.5), 1).map(_.count()).sum -> o.sample(1.0).count())
    print(o.transform(_.selectExpr("id", "amount * 2")).to(StructType.fromDDL("id STRING")))
    print(spark.createDataFrame(Seq(Row(1, Seq(Row("a")), null)).asJava, StructType.fromDDL("a INT, b ARRAY<STRUCT<c: STRING>>, d MAP<INT, INT>")))
  }
  example("missing and statistics") {
    val p = people.select("name", "age", "salary")
    print(p.na.fill(0).na.fill("?"))
    print(p.na.fill(Map("salary" -> 2.5, "name" -> "x")))
    print(p.na.drop())
    print(p.na.replace("name", Map("Ada" -> "Eve")).na.replace(Seq("age"), Map(17 -> 18)))
    print(p.describe("age"))
    print(p.summary("min", "50%"))
    println(p.stat.approxQuantile("age", Array(0.5), 0).toSeq -> orders.stat.cov("id", "amount").toFloat)
    printNullable(p.stat.crosstab("age", "age").select("age_age", "36"))
    println(p.stat.countMinSketch("age", 0.1, 0.9, 1).estimateCount(36))
  }
  example("sql and catalog") {
    orders.createOrReplaceTempView("orders")
    print(spark.sql("SELECT id FROM orders WHERE amount > :least AND customer = :who", Map("least" -> 6, "who" -> "Ada")))
    print(spark.sql("SELECT ? + ? AS sum", Array(1, 2)))
    orders.write.mode(SaveMode.Overwrite).partitionBy("customer").saveAsTable("saved")
    orders.select("id", "amount", "day", "customer").write.insertInto("saved")
    println(spark.table("saved").count())
    println(spark.catalog.listTables().collect().map(t => t.name -> t.isTemporary).filter(_._1 != "mine").sorted.toSeq)
    println(spark.catalog.listColumns("saved").collect().map(c => (c.name, c.dataType, c.isPartition)).toSeq)
    println(Seq(spark.catalog.currentDatabase, spark.catalog.getTable("saved").tableType, spark.catalog.functionExists("abs"), spark.catalog.getDatabase("default").name))
    spark.catalog.cacheTable("orders")
    println(Seq(spark.catalog.isCached("orders"), spark.catalog.dropTempView("orders"), spark.catalog.listDatabases().count()))
    spark.sql("DROP TABLE saved")
  }
  example("files") {
    val dir = folder()
    for (format <- Seq("parquet", "orc", "json")) {
      people.write.format(format).save(s"$dir/$format")
      println(spark.read.schema(Encoders.product[Person].schema).format(format).load(s"$dir/$format").as[Person].collect().map(_.toString).sorted.toSeq)
    }
    orders.coalesce(1).write.option("header", "true").csv(s"$dir/csv")
    print(spark.read.options(Map("header" -> "true", "inferSchema" -> "true")).csv(s"$dir/csv"))
    print(spark.read.textFile(s"$dir/csv"))
    println(spark.read.parquet(s"$dir/parquet").inputFiles.nonEmpty)
    println(org.apache.hadoop.fs.FileSystem.get(spark.sparkContext.hadoopConfiguration).exists(new org.apache.hadoop.fs.Path(s"$dir/csv/_SUCCESS")))
    spark.sparkContext.hadoopConfiguration.set("fs.s3a.endpoint", "http://localhost:1")
    spark.sparkContext.setCheckpointDir(s"$dir/checkpoints")
    println(orders.checkpoint().count() + orders.localCheckpoint().count())
  }
  example("caching and observing") {
    val cached = orders.where($"id" > 1).persist(StorageLevel.MEMORY_ONLY)
    println(cached.count() -> cached.storageLevel.useMemory)
    println(cached.unpersist().storageLevel.useMemory)
    val seen = Observation("seen")
    orders.observe(seen, count(lit(1)).as("rows"), max("customer").as("last")).collect()
    println(seen.get.toSeq.sortBy(_._1))
  }
  example("errors") {
    failure(people.select("nope"))
    failure(spark.table("nope"))
    failure(spark.read.parquet("/no/such/path"))
    failure(spark.sql("SELEC 1"))
    failure(people.toDF().union(orders.toDF()))
    failure(spark.sql("SELECT 1 / 0").collect())
    failure(people.select($"name".cast("int")).collect())
    failure(people.select(raise_error(lit("stop"))).collect())
    try people.select("nope") catch { case e: AnalysisException => println(e.getMessage.contains("`nope`")) }
  }
}
