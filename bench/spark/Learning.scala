package bench

import org.apache.spark.SparkContext
import org.apache.spark.ml.classification.LogisticRegression
import org.apache.spark.ml.clustering.KMeans
import org.apache.spark.ml.linalg.Vectors
import org.apache.spark.sql.{DataFrame, SparkSession}

/** The twin of the Go program learn. */
object Learning {
  val workloads: Map[String, (SparkContext, Options) => Unit] = Map(
    "ml-logistic" -> onPoints(Data.makeWalk) { rows =>
      val summary = new LogisticRegression().setMaxIter(20).fit(rows).summary
      Digest(Seq(summary.totalIterations.toLong), summary.objectiveHistory.toSeq)
    },
    "ml-kmeans" -> onPoints(Data.makeBlob) { rows =>
      val summary = new KMeans().setK(Data.Blobs).setMaxIter(Data.Rounds).setTol(0).setSeed(1).fit(rows).summary
      Digest(Seq(summary.numIter.toLong), rough = Seq(summary.trainingCost))
    })

  def onPoints(point: Long => Point)(fit: DataFrame => Digest)(sc: SparkContext, o: Options): Unit = {
    val points = sc.range(0, o.size, 1, o.partitions).map(point).map(p => (Vectors.dense(p.features), p.label))
    val rows = SparkSession.builder().getOrCreate().createDataFrame(points).toDF("features", "label").cache()
    rows.count()
    Trial.repeat(o)(fit(rows))
  }
}
