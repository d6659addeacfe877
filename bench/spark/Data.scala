package bench

final case class Point(features: Array[Double], label: Double)

/** The twin of the Go package data. */
object Data {
  final val Features = 20
  final val Rounds = 10
  final val Blobs = 20

  def mix(i: Long): Long = {
    var z = (i + 1) * 0x9e3779b97f4a7c15L
    z = (z ^ (z >>> 30)) * 0xbf58476d1ce4e5b9L
    z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL
    z ^ (z >>> 31)
  }

  def below(i: Long, n: Long): Long = (mix(i) >>> 1) % n

  def fraction(i: Long): Double = (mix(i) >>> 11).toDouble / (1L << 53).toDouble

  def hashWord(word: String): Long = mix(word.hashCode.toLong)

  def makePoint(i: Long): Point = {
    val label = (i % 2 * 2 - 1).toDouble
    Point(Array.tabulate(Features)(j => 2 * fraction(i * Features + j) - 1 + 0.25 * label), label)
  }

  def makeWalk(i: Long): Point = {
    val places = (0 until Features).scanLeft(0.0)((place, j) => place + (fraction(i * Features + j) - 0.5)).tail.toArray
    Point(places, if (places(3) - places(9) + places(10) > 4 * fraction(-1 - i) - 2) 1 else 0)
  }

  def makeBlob(i: Long): Point =
    Point(Array.tabulate(Features)(j => fraction(-1 - below(-1 - i, Blobs) * Features - j) + 2 * fraction(i * Features + j)), 0)

  def addGradient(sum: Array[Double], weights: Array[Double], p: Point): Array[Double] = {
    var dot = 0.0
    var i = 0
    while (i < p.features.length) {
      dot += weights(i) * p.features(i)
      i += 1
    }
    addScaled(sum, (1 / (1 + math.exp(-p.label * dot)) - 1) * p.label, p.features)
  }

  def addScaled(sum: Array[Double], scale: Double, vector: Array[Double]): Array[Double] = {
    var i = 0
    while (i < vector.length) {
      sum(i) += scale * vector(i)
      i += 1
    }
    sum
  }
}
