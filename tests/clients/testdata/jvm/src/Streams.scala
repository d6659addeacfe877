package cases

import java.io.File
import java.util.concurrent.ConcurrentLinkedQueue
import scala.collection.mutable.ArrayBuffer

import org.apache.spark.sql._
import org.apache.spark.sql.functions._
import org.apache.spark.sql.streaming._

class Touch(dir: String) extends ForeachWriter[Order] {
  private var batch = -1L
  def open(partition: Long, epoch: Long): Boolean = { batch = epoch; true }
  def process(o: Order): Unit = new File(dir, s"$batch-${o.id}").createNewFile()
  def close(error: Throwable): Unit = new File(dir, s"closed-$error").createNewFile()
}

object Streams extends Cases {
  import spark.implicits._

  /** Has two files, each of which is a batch. */
  def source(): Dataset[Order] = {
    val dir = folder()
    for (half <- Seq("id <= 2", "id > 2")) {
      val before = new File(dir).listFiles().toSeq
      orders.where(half).coalesce(1).write.mode("append").json(dir)
      before.foreach(_.setLastModified(System.currentTimeMillis() - 60000))
    }
    spark.readStream.schema(orders.schema).option("maxFilesPerTrigger", 1).json(dir).as[Order]
  }

  def run(writer: DataStreamWriter[_]): StreamingQuery = {
    val query = writer.option("checkpointLocation", folder()).trigger(Trigger.AvailableNow()).start()
    query.awaitTermination()
    query
  }

  example("memory") {
    val ended = new java.util.concurrent.CountDownLatch(1)
    val rows = new ConcurrentLinkedQueue[Long]
    spark.streams.addListener(new StreamingQueryListener {
      def onQueryStarted(e: StreamingQueryListener.QueryStartedEvent): Unit = ()
      def onQueryProgress(e: StreamingQueryListener.QueryProgressEvent): Unit = rows.add(e.progress.numInputRows)
      def onQueryTerminated(e: StreamingQueryListener.QueryTerminatedEvent): Unit = ended.countDown()
    })
    val query = run(source().filter(_.id != 4).map(o => (o.customer, o.amount)).groupBy("_1").sum("_2").writeStream.format("memory").queryName("sums").outputMode(OutputMode.Complete))
    print(spark.table("sums"))
    println(Seq(query.name, query.isActive, query.exception, query.recentProgress.map(_.numInputRows).toSeq, query.lastProgress.stateOperators.head.numRowsTotal, query.status.isTriggerActive))
    ended.await()
    println(rows)
    spark.streams.listListeners().foreach(spark.streams.removeListener)
  }
  example("files") {
    val out = folder()
    val stream = source().withColumn("at", $"day".cast("timestamp")).withWatermark("at", "400 days").dropDuplicates("customer").select(udf((s: String) => s.reverse).apply($"customer").as("c"))
    val query = stream.writeStream.option("checkpointLocation", folder()).trigger(Trigger.ProcessingTime("100 milliseconds")).start(out)
    query.processAllAvailable()
    println(Seq(stream.isStreaming, spark.streams.active.length, spark.streams.get(query.id).runId == query.runId, query.awaitTermination(10)))
    query.stop()
    print(spark.read.parquet(out))
  }
  example("console") {
    run(source().writeStream.format("console"))
  }
  example("foreachBatch") {
    val (seen, unserialisable, known) = (ArrayBuffer.empty[String], new Object, people)
    run(source().writeStream.foreachBatch { (batch: Dataset[Order], id: Long) =>
      batch.persist()
      batch.createOrReplaceTempView("updates")
      unserialisable.synchronized {
        seen += s"$id ${batch.map(_.id).collect().sorted.toSeq} ${batch.sparkSession.sql("SELECT sum(amount) FROM updates").head()}"
        seen += s"${batch.join(known, $"name" === $"customer").count()} ${known.join(batch, $"name" === $"customer").count()} ${spark.catalog.tableExists("updates")}"
      }
      batch.unpersist()
      ()
    })
    seen.foreach(println)
    thrown("bad batch")(run(source().writeStream.foreachBatch((_: Dataset[Order], _: Long) => throw new IllegalStateException("bad batch"))))
  }
  example("failure") {
    val query = source().map(o => 1 / (o.id - o.id)).writeStream.format("noop").start()
    thrown("/ by zero")(query.awaitTermination())
    println(query.exception.map(_.getMessage.contains("/ by zero")))
  }
  example("foreach") {
    val dir = folder()
    run(source().writeStream.foreach(new Touch(dir)))
    println(new File(dir).list().sorted.toSeq)
  }
}
