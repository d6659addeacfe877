package bench

final case class Options(size: Long, input: String, partitions: Int, repeat: Int)

final case class Digest(exact: Seq[Long] = Nil, approximate: Seq[Double] = Nil, rough: Seq[Double] = Nil)

/** The twin of the Go package trial. */
object Trial {
  def parse(args: Seq[String]): Options = {
    val flags = args.grouped(2).map(pair => pair(0) -> pair(1)).toMap
    Options(
      flags.getOrElse("-size", "0").toLong,
      flags.getOrElse("-input", ""),
      flags("-partitions").toInt,
      flags("-repeat").toInt)
  }

  def repeat(o: Options, cleanUp: () => Unit = () => ())(run: => Digest): Unit = {
    for (_ <- 0 to o.repeat) {
      val start = System.nanoTime()
      val digest = run
      val seconds = (System.nanoTime() - start) / 1e9
      val exact = digest.exact.mkString(",")
      val approximate = digest.approximate.mkString(",")
      val rough = digest.rough.mkString(",")
      println(s"""{"seconds":$seconds,"exact":[$exact],"approximate":[$approximate],"rough":[$rough]}""")
      cleanUp()
    }
    if (sys.env.contains("ISKRA_BENCH_HOLD")) System.in.readAllBytes()
  }
}
