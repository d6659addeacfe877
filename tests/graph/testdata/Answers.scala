import java.io.PrintWriter

import scala.io.Source

import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.graphx._
import org.apache.spark.graphx.lib.{LabelPropagation, ShortestPaths}
import org.apache.spark.rdd.RDD

/** Writes GraphX's answers beside each edge list. The Go program answers is the same on Iskra. */
object Answers {
  def main(files: Array[String]): Unit = {
    val sc = new SparkContext(new SparkConf())
    sc.setLogLevel("ERROR")
    for (file <- files) {
      val out = new PrintWriter(file + ".answers")
      answer(sc, file, out)
      out.close()
    }
    sc.stop()
  }

  def answer(sc: SparkContext, file: String, out: PrintWriter): Unit = {
    def print[K, V](name: String, rows: RDD[(K, V)]): Unit = for ((id, value) <- rows.collect()) out.println(s"$name $id $value")
    val landmarks = Source.fromFile(file).getLines().next().split(" ").tail.map(_.toLong).toSeq
    val source = landmarks.head
    val g = GraphLoader.edgeListFile(sc, file, numEdgePartitions = 2).partitionBy(PartitionStrategy.RandomVertexCut).cache()

    print("in", g.inDegrees)
    print("out", g.outDegrees)
    print("degrees", g.degrees)
    print("rank-static", g.staticPageRank(10).vertices)
    print("rank-static-personal", g.staticPersonalizedPageRank(source, 8, 0.3).vertices)
    print("rank-converged", g.pageRank(0.01).vertices)
    print("rank-converged-personal", g.personalizedPageRank(source, 1e-4).vertices)
    print("components", g.connectedComponents().vertices)
    print("strong", g.stronglyConnectedComponents(1000).vertices)
    print("paths", ShortestPaths.run(g, landmarks).vertices.flatMap { case (id, hops) => hops.map { case (to, n) => (s"$id>$to", n) } })
    print("triangles", g.triangleCount().vertices)
    print("stock-labels", LabelPropagation.run(g, 5).vertices)
    print("labels", g.mapVertices((id, _) => id).pregel(Vector.empty[Long], 5)(
      (_, label, votes) => if (votes.isEmpty) label else votes.groupBy(identity).minBy { case (l, all) => (-all.size, l) }._1,
      e => Iterator((e.srcId, Vector(e.dstAttr)), (e.dstId, Vector(e.srcAttr))),
      _ ++ _).vertices)

    // With values, and vertices that have no edges.
    val listed = sc.parallelize(Seq((1L, 10L), (2L, 20L), (source, 30L)), 2)
    val valued = Graph(listed, g.edges.map(e => Edge(e.srcId, e.dstId, 1 + ((e.srcId ^ (e.dstId >> 3)) & 7))), 5L)
      .partitionBy(PartitionStrategy.EdgePartition2D).cache()
    print("rank-lone", valued.staticPageRank(3).vertices)

    val far = Long.MaxValue / 2
    print("distances", valued.mapVertices((id, _) => if (id == source) 0L else far).pregel(far, activeDirection = EdgeDirection.Out)(
      (_, distance, offer) => math.min(distance, offer),
      e => if (e.srcAttr + e.attr < e.dstAttr) Iterator((e.dstId, e.srcAttr + e.attr)) else Iterator.empty,
      math.min).vertices)

    for ((direction, i) <- Seq(EdgeDirection.Either, EdgeDirection.Out, EdgeDirection.In, EdgeDirection.Both).zipWithIndex) {
      print(s"chaos-$i", valued.pregel(3L, 4, direction)(
        (id, value, message) => (31 * value + message + (id >> 4)) % 1009,
        e => {
          val message = 3 * e.srcAttr + 7 * e.dstAttr + e.attr + (e.dstId >> 50)
          if (message % 5 == 0) Iterator((e.dstId, message)) else if (message % 5 == 1) Iterator((e.srcId, message)) else Iterator.empty
        },
        _ + _).vertices)
    }

    val changed = valued
      .outerJoinVertices(valued.outDegrees)((_, value, degree) => value + degree.getOrElse(-1))
      .mapTriplets(t => t.attr + 2 * t.srcAttr - t.dstAttr)
      .groupEdges(_ + _)
      .subgraph(t => (t.attr + t.dstAttr) % 4 != 0, (id, value) => ((id >> 2) + value) % 7 != 0)
      .reverse
      .mapEdges(e => e.attr + e.srcId % 3)
      .joinVertices(listed)((_, value, other) => value * other)
    print("changed", changed.vertices)
    val masked = valued.mask(valued.subgraph(t => t.attr != 3, (id, _) => (id >> 2) % 5 != 0))
    for ((direction, i) <- Seq(EdgeDirection.Either, EdgeDirection.Out, EdgeDirection.In).zipWithIndex) {
      print(s"neighbors-$i", masked.collectNeighbors(direction).mapValues(all => s"${all.length},${all.map { case (id, value) => id ^ value }.sum}"))
    }
    print("triplets", changed.triplets.map(t => (s"${t.srcId}>${t.dstId}", s"${t.srcAttr},${t.attr},${t.dstAttr}")))
    print("messages", changed.aggregateMessages[Long](e => { e.sendToDst(e.srcAttr * e.attr); if (e.attr % 2 == 0) e.sendToSrc(e.dstAttr) }, _ + _))
  }
}
