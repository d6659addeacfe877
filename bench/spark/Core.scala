package bench

import org.apache.spark.{HashPartitioner, SparkConf, SparkContext}
import org.apache.spark.graphx.GraphXUtils
import org.apache.spark.rdd.RDD

/** Runs one RDD workload on Spark. The Go program core is the same on Iskra. */
object Core {
  final val HashBase = 1099511628211L
  final val LinksPerPage = 10

  final case class OrderedHash(rows: Long, hash: Long, power: Long)

  def main(args: Array[String]): Unit = {
    val workload: (SparkContext, Options) => Unit = args.head match {
      case "tasks" => emptyTasks
      case "job" => oneTaskJobs
      case "wordcount" => wordCount
      case "sort" => sortByKey
      case "pagerank" => pageRank
      case "logistic" => logisticRegression
      case other => Graphs.workloads.getOrElse(other, Learning.workloads(other))
    }
    val conf = new SparkConf().registerKryoClasses(Array(classOf[Point], classOf[OrderedHash], classOf[Array[OrderedHash]]))
    if (Graphs.workloads.contains(args.head)) GraphXUtils.registerKryoClasses(conf)
    val sc = new SparkContext(conf)
    try workload(sc, Trial.parse(args.toSeq.tail)) finally sc.stop()
  }

  // parallelize is Spark's cheapest source: range adds two more RDDs to every task.
  def emptyTasks(sc: SparkContext, o: Options): Unit = Trial.repeat(o) {
    Digest(Seq(sc.parallelize(0 until o.size.toInt, o.size.toInt).count()))
  }

  def oneTaskJobs(sc: SparkContext, o: Options): Unit = Trial.repeat(o) {
    Digest(Seq(Iterator.fill(o.size.toInt)(sc.parallelize(0 until 1, 1).count()).sum))
  }

  def wordCount(sc: SparkContext, o: Options): Unit = Trial.repeat(o) {
    val (distinct, words, hash) = sc.textFile(o.input, o.partitions)
      .flatMap(_.split(" "))
      .map(word => (word, 1L))
      .reduceByKey(_ + _, o.partitions)
      .map { case (word, count) => (1L, count, count * Data.hashWord(word)) }
      .reduce((a, b) => (a._1 + b._1, a._2 + b._2, a._3 + b._3))
    Digest(Seq(distinct, words, hash))
  }

  def sortByKey(sc: SparkContext, o: Options): Unit = Trial.repeat(o) {
    val parts = sc.range(0, o.size, 1, o.partitions)
      .map(i => (Data.mix(i), i))
      .sortByKey(numPartitions = o.partitions)
      .mapPartitions(rows => Iterator(hashInOrder(rows)))
      .collect()
    Digest(Seq(parts.map(_.rows).sum, parts.foldLeft(0L)((hash, part) => hash * part.power + part.hash)))
  }

  def hashInOrder(rows: Iterator[(Long, Long)]): OrderedHash = {
    var count, hash = 0L
    var power = 1L
    while (rows.hasNext) {
      val row = rows.next()
      count += 1
      hash = hash * HashBase + (row._1 ^ row._2)
      power *= HashBase
    }
    OrderedHash(count, hash, power)
  }

  def pageRank(sc: SparkContext, o: Options): Unit = {
    val pages = math.max(1L, o.size / LinksPerPage)
    val byPage = new HashPartitioner(o.partitions)

    var links: RDD[(Long, Array[Long])] = null
    Trial.repeat(o, cleanUp = () => links.unpersist(blocking = true)) {
      links = sc.range(0, o.size, 1, o.partitions)
        .map(i => (Data.below(2 * i, pages), Data.below(2 * i + 1, pages)))
        .groupByKey(byPage)
        .mapValues(_.toArray)
        .cache()

      var ranks = links.mapValues(_ => 1.0)
      for (_ <- 1 to Data.Rounds) {
        ranks = links.join(ranks)
          .flatMap { case (_, (targets, rank)) =>
            val share = rank / targets.length
            targets.iterator.map(target => (target, share))
          }
          .reduceByKey(byPage, _ + _)
          .mapValues(0.15 + 0.85 * _)
      }

      val (ranked, total, weighted) = ranks
        .map { case (id, rank) => (1L, rank, rank * Data.fraction(id)) }
        .reduce((a, b) => (a._1 + b._1, a._2 + b._2, a._3 + b._3))
      Digest(Seq(ranked), Seq(total, weighted))
    }
  }

  def logisticRegression(sc: SparkContext, o: Options): Unit = {
    val points = sc.range(0, o.size, 1, o.partitions).map(Data.makePoint).cache()
    points.count()
    Trial.repeat(o) {
      val weights = new Array[Double](Data.Features)
      for (_ <- 1 to Data.Rounds) {
        val gradient = points.aggregate(new Array[Double](Data.Features))(
          (sum, p) => Data.addGradient(sum, weights, p),
          (a, b) => Data.addScaled(a, 1, b))
        Data.addScaled(weights, -1.0 / o.size, gradient)
      }
      Digest(approximate = weights.toSeq)
    }
  }
}
