"""Runs fixed cases on real Spark, and writes the answers as JSON to the file named.

Each case has a twin of the same name in the Go files beside this one. Rows come
from PySpark. Partitions come from the JVM API, since PySpark lays out its own.
"""

import json
import sys
import tempfile
from collections.abc import Iterable
from operator import add
from pathlib import Path
from typing import Any

from pyspark import RDD, SparkConf, SparkContext

TEXT = Path(__file__).resolve().parent / "testdata" / "text"

Answers = dict[str, object]


def unordered(rdd: RDD[Any]) -> list[Any]:
    return sorted(rdd.collect())


def total(values: Iterable[int]) -> list[int]:
    return [sum(values)]


def or_minus_one(sides: tuple[int | None, int | None]) -> list[int]:
    return [-1 if side is None else side for side in sides]


def saved_text(rdd: RDD[Any]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out"
        rdd.saveAsTextFile(str(out))
        return {f.name: f.read_text() for f in out.glob("[!.]*")}


def row_cases(sc: SparkContext) -> Answers:
    xs = sc.parallelize([5, 3, 8, 3, 1, 9, 5, 3], 3)
    ys = sc.parallelize([3, 9, 4, 9], 2)
    counter = sc.accumulator(0)
    xs.foreach(counter.add)
    factor = sc.broadcast(7)
    return {
        "map": xs.map(lambda x: x * 2).collect(),
        "filter": xs.filter(lambda x: x > 3).collect(),
        "flatMap": xs.flatMap(lambda x: [x] * (x % 3)).collect(),
        "mapPartitions": sum(xs.mapPartitions(total).collect()),
        "mapPartitionsWithIndex": xs.mapPartitionsWithIndex(lambda i, _: [i]).collect(),
        "barrier": xs.barrier().mapPartitions(lambda rows: rows).collect(),
        "distinct": unordered(xs.distinct()),
        "subtract": unordered(xs.subtract(ys)),
        "intersection": unordered(xs.intersection(ys)),
        "repartition": unordered(xs.repartition(5)),
        "zip": xs.zip(xs.map(lambda x: -x)).collect(),
        "keyBy": xs.keyBy(lambda x: x % 2).collect(),
        "groupBy": unordered(xs.groupBy(lambda x: x % 2).mapValues(list)),
        "sortBy": xs.sortBy(lambda x: x % 4).collect(),
        "sortBy descending": xs.sortBy(lambda x: x % 4, ascending=False).collect(),
        "pipe": xs.pipe("tr 0-9 a-j").collect(),
        "sample of all": xs.sample(False, 1.0, 1).collect(),
        "sample of none": xs.sample(True, 0.0, 1).collect(),
        "takeSample of too many": sorted(xs.takeSample(False, 20, 1)),
        "count": xs.count(),
        "first": xs.first(),
        "take": xs.take(4),
        "take too many": xs.take(40),
        "top": xs.top(3),
        "takeOrdered": xs.takeOrdered(3),
        "min": xs.min(),
        "max": xs.max(),
        "isEmpty": xs.filter(lambda x: x > 9).isEmpty(),
        "toLocalIterator": list(xs.toLocalIterator()),
        "reduce": xs.reduce(add),
        "treeReduce": xs.treeReduce(add, 2),
        "fold counts its zero": xs.fold(100, add),
        "aggregate counts its zero": xs.aggregate(100, add, add),
        "treeAggregate": xs.treeAggregate(0, add, add, 2),
        "countByValue": sorted(xs.countByValue().items()),
        "accumulator": counter.value,
        "broadcast": xs.map(lambda x: x * factor.value).collect(),
        "saveAsTextFile": saved_text(sc.range(0, 2, 1, 3)),
    }


def pair_cases(sc: SparkContext) -> Answers:
    ps = sc.parallelize([(2, 20), (1, 10), (2, 21), (3, 30), (1, 11), (2, 22)], 3)
    qs = sc.parallelize([(2, 7), (4, 9), (2, 8), (3, 6)], 2)
    return {
        "keys": ps.keys().collect(),
        "values": ps.values().collect(),
        "mapValues": ps.mapValues(lambda v: -v).collect(),
        "flatMapValues": ps.flatMapValues(lambda v: [v] * (v % 3)).collect(),
        "reduceByKey": unordered(ps.reduceByKey(add)),
        "foldByKey": unordered(ps.foldByKey(0, add)),
        "aggregateByKey": unordered(ps.aggregateByKey(0, lambda n, _: n + 1, add)),
        "combineByKey": unordered(ps.combineByKey(lambda v: -v, lambda c, v: c - v, add)),
        "groupByKey": unordered(ps.groupByKey().mapValues(list)),
        "cogroup": unordered(ps.cogroup(qs).mapValues(lambda g: [*g[0], -1, *g[1]])),
        "join": unordered(ps.join(qs)),
        "leftOuterJoin": unordered(ps.leftOuterJoin(qs).mapValues(or_minus_one)),
        "rightOuterJoin": unordered(ps.rightOuterJoin(qs).mapValues(or_minus_one)),
        "fullOuterJoin": unordered(ps.fullOuterJoin(qs).mapValues(or_minus_one)),
        "subtractByKey": unordered(ps.subtractByKey(qs)),
        "sortByKey": ps.sortByKey().collect(),
        "sortByKey descending": ps.sortByKey(ascending=False).collect(),
        "partitionBy": ps.partitionBy(2, lambda k: k % 2).glom().collect(),
        "repartitionAndSortWithinPartitions": ps.repartitionAndSortWithinPartitions(
            2, lambda k: k % 2
        ).collect(),
        "sampleByKey": ps.sampleByKey(False, {1: 1.0, 2: 0.0, 3: 1.0}, 1).collect(),
        "lookup": ps.lookup(2),
        "countByKey": dict(ps.countByKey()),
        "collectAsMap": ps.collectAsMap(),
    }


class Jvm:
    """Makes the RDDs of Spark's Java API."""

    def __init__(self, sc: SparkContext) -> None:
        self.context: Any = sc._jsc
        self.view: Any = sc._jvm

    def numbers(self, count: int, partitions: int) -> Any:
        return self.context.parallelize(list(range(count)), partitions)

    def range(self, start: int, end: int, step: int, partitions: int) -> Any:
        return self.context.sc().range(start, end, step, partitions).toJavaRDD()

    def pairs(self, partitions: int) -> Any:
        return self.numbers(100, partitions).zipWithUniqueId()

    def hashed(self, partitions: int) -> Any:
        return self.pairs(1).partitionBy(self.view.org.apache.spark.HashPartitioner(partitions))

    def no_pairs(self) -> Any:
        return self.context.emptyRDD().zipWithUniqueId()

    def text(self, name: str, *min_partitions: int) -> Any:
        return self.context.textFile(str(TEXT / name), *min_partitions)


def parts(rdd: Any) -> list[list[Any]]:
    return [list(part) for part in rdd.glom().collect()]


def tuple_parts(rdd: Any) -> list[list[Any]]:
    return [[(row._1(), row._2()) for row in part] for part in parts(rdd)]


def partition_cases(jvm: Jvm) -> Answers:
    numbers = jvm.numbers
    return {
        "parallelize 10 in 4": parts(numbers(10, 4)),
        "parallelize 2 in 5": parts(numbers(2, 5)),
        "parallelize 0 in 2": parts(numbers(0, 2)),
        "parallelize by default": parts(jvm.context.parallelize(list(range(6)))),
        "range up": parts(jvm.range(3, 30, 4, 3)),
        "range down": parts(jvm.range(10, -11, -5, 4)),
        "range backwards": parts(jvm.range(5, 0, 1, 2)),
        "coalesce 7 to 3": parts(numbers(14, 7).coalesce(3)),
        "coalesce 10 to 4": parts(numbers(10, 10).coalesce(4)),
        "coalesce 3 to 8": parts(numbers(6, 3).coalesce(8)),
        "union": parts(numbers(3, 2).union(numbers(4, 3))),
        "cartesian": tuple_parts(numbers(3, 2).cartesian(numbers(4, 3))),
        "zipWithIndex": tuple_parts(numbers(7, 3).zipWithIndex()),
        "zipWithUniqueId": tuple_parts(numbers(7, 3).zipWithUniqueId()),
        "textFile by default": parts(jvm.text("even.txt")),
        "textFile cut at line ends": parts(jvm.text("even.txt", 4)),
        "textFile cut within lines": parts(jvm.text("even.txt", 7)),
        "textFile ragged": parts(jvm.text("ragged.txt", 5)),
        "textFile empty": parts(jvm.text("empty.txt", 2)),
        "textFile folder": sorted(parts(jvm.text("", 3))),
        "wholeTextFiles": sorted(jvm.context.wholeTextFiles(str(TEXT)).values().collect()),
        "binaryFiles": sorted(
            len(f.toArray()) for f in jvm.context.binaryFiles(str(TEXT)).values().collect()
        ),
    }


def partition_counts(jvm: Jvm) -> Answers:
    numbers, pairs, hashed = jvm.numbers, jvm.pairs, jvm.hashed
    rdds = {
        "groupByKey of 3": pairs(3).groupByKey(),
        "groupByKey of hashed 2": hashed(2).groupByKey(),
        "join of 3 and 5": pairs(3).join(pairs(5)),
        "join of hashed 2 and 5": hashed(2).join(pairs(5)),
        "join of hashed 2 and 20": hashed(2).join(pairs(20)),
        "join of hashed 2 and hashed 6": hashed(2).join(hashed(6)),
        "cogroup of 3 and 5": pairs(3).cogroup(pairs(5)),
        "subtractByKey of 3 and 5": pairs(3).subtractByKey(pairs(5)),
        "subtract of 3 and 5": numbers(9, 3).subtract(numbers(9, 5)),
        "intersection of 3 and 5": numbers(9, 3).intersection(numbers(9, 5)),
        "distinct of 3": numbers(9, 3).distinct(),
        "sortByKey of 3": pairs(3).sortByKey(),
        "sortByKey of none": jvm.no_pairs().sortByKey(),
        "union of hashed 3 twice": hashed(3).union(hashed(3)),
        "union of hashed 3 and hashed 2": hashed(3).union(hashed(2)),
        "union of none and hashed 3 twice": jvm.no_pairs().union(hashed(3)).union(hashed(3)),
    }
    return {name: rdd.getNumPartitions() for name, rdd in rdds.items()}


def start(*settings: tuple[str, str]) -> SparkContext:
    conf = SparkConf().setMaster("local[4]").setAppName("record")
    return SparkContext(conf=conf.set("spark.ui.enabled", "false").setAll(list(settings)))


def main() -> None:
    with start() as sc:
        recording: dict[str, Answers] = {
            "version": {"spark": sc.version},
            "rows": row_cases(sc),
            "pairs": pair_cases(sc),
            "partitions": partition_cases(Jvm(sc)),
            "counts": partition_counts(Jvm(sc)),
        }
    with start(("spark.default.parallelism", "40")) as sc:
        recording["counts at parallelism 40"] = partition_counts(Jvm(sc))
    # One case to a line, so that a change shows as a small diff.
    sections = [
        f" {json.dumps(section)}: {{\n"
        + ",\n".join(
            f"  {json.dumps(name)}: {json.dumps(answer, sort_keys=True)}"
            for name, answer in answers.items()
        )
        + "\n }"
        for section, answers in recording.items()
    ]
    Path(sys.argv[1]).write_text("{\n" + ",\n".join(sections) + "\n}\n")


if __name__ == "__main__":
    main()
