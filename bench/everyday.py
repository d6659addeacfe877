"""Times everyday DataFrame work on Iskra and its peers, checks that the answers agree, and prints Markdown.

DuckDB writes the inputs into the folder, unless they are there. Each workload starts from its files.
"""

import argparse
import re
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from comparison import Figure, attempt, best_of, compare, parser_of
from pyspark.sql import Window
from pyspark.sql import functions as F
from sessions import SESSIONS

ORDERS = """
SELECT i AS id, if(h % 10 < 4, 7, h // 10 % 1000000) AS customer, 'c' || h // 7 % 20 AS country, h // 13 % 2000000 AS item,
  (h // 17 % 100000 / 100)::DECIMAL(10, 2) AS price, (h // 19 % 9 + 1)::INT AS quantity, DATE '2026-01-01' + (h // 23 % 365)::INT AS day,
  TIMESTAMP '2026-01-01' + to_seconds(h // 29 % 31536000) AS changed, 'note ' || h // 31 % 99991 || if(h % 5 = 0, ', fragile', ' ok') AS note
FROM (SELECT i, (hash(i) >> 1)::BIGINT AS h FROM range({rows}) AS numbers(i))
"""
SCHEMA = "id long, customer long, country string, item long, price decimal(10,2), quantity int, day date, changed timestamp, note string"


def make_inputs(folder: Path) -> None:
    import duckdb

    def write(name: str, query: str, how: str = "") -> None:
        duckdb.sql(f"COPY ({query}) TO '{folder / name}' {how}")

    folder.mkdir(parents=True, exist_ok=True)
    write("orders.csv", ORDERS.format(rows=3_000_000))
    write("orders.json", ORDERS.format(rows=3_000_000))
    write("orders.parquet", ORDERS.format(rows=10_000_000))
    write("customers.parquet", "SELECT i AS customer, 'name ' || hash(i) AS name, i % 50 AS segment FROM range(1000000) AS numbers(i)")
    write("baskets.parquet", "SELECT i AS id, [{'tag': 't' || hash(i, n) % 5000, 'n': n} for n in range(i % 16)] AS lines FROM range(3000000) AS numbers(i)")
    columns = ", ".join(f"(hash(i, {n}) % 1000)::INT AS c{n}" for n in range(1000))
    write("wide.parquet", f"SELECT {columns} FROM range(100000) AS numbers(i)")
    (folder / "small").mkdir(exist_ok=True)
    duckdb.sql(f"CREATE TABLE small AS {ORDERS.format(rows=1_000_000)}")
    for n in range(10_000):
        write(f"small/{n}.parquet", f"FROM small WHERE id BETWEEN {100 * n} AND {100 * n + 99}")
    (folder / "complete").touch()


class Work:
    """Each public method is a workload. It returns its answer, or a function that finds that outside the timer."""

    def __init__(self, spark: Any, folder: Path, scratch: str) -> None:
        self._spark, self._folder, self._out = spark, folder, scratch + "/out"

    def _read(self, name: str) -> Any:
        return self._spark.read.parquet(str(self._folder / name))

    def _save(self, orders: Any) -> object:
        orders.where("quantity > 1").withColumn("total", F.expr("price * quantity")).write.partitionBy("country").parquet(self._out, mode="overwrite")
        return lambda: self._spark.read.parquet(self._out).selectExpr("count(*)", "sum(total)", "max(note)", "max(country)").collect()

    def csv_to_partitioned_parquet(self) -> object:
        return self._save(self._spark.read.csv(str(self._folder / "orders.csv"), SCHEMA, header=True))

    def csv_with_inferred_schema(self) -> object:
        orders = self._spark.read.csv(str(self._folder / "orders.csv"), header=True, inferSchema=True)
        return orders.selectExpr("sum(quantity)", "max(note)").collect()

    def json_to_partitioned_parquet(self) -> object:
        return self._save(self._spark.read.json(str(self._folder / "orders.json"), SCHEMA))

    def ten_thousand_small_files(self) -> object:
        return self._read("small").groupBy("country").agg(F.sum("price"), F.max("note")).orderBy("country").collect()

    def thousand_columns(self) -> object:
        wide = self._read("wide.parquet")
        scaled = wide.select([(F.coalesce(name, F.lit(0)) * 2).alias(name) for name in wide.columns])
        return sum(scaled.agg(*[F.sum(name) for name in wide.columns]).first())

    def skewed_join(self) -> object:
        joined = self._read("orders.parquet").join(self._read("customers.parquet"), "customer")
        return joined.groupBy("segment").agg(F.sum("price"), F.max("name")).orderBy("segment").collect()

    def window_deduplication(self) -> object:
        newest = F.row_number().over(Window.partitionBy("item").orderBy(F.desc("changed"), "id"))
        kept = self._read("orders.parquet").withColumn("n", newest).where("n = 1")
        return kept.selectExpr("count(*)", "sum(price)", "max(note)", "sum(id)").collect()

    def drop_duplicates(self) -> object:
        return self._read("orders.parquet").dropDuplicates(["item", "country"]).selectExpr("count(*)", "count(note)", "count(price)").collect()

    def explode(self) -> object:
        lines = self._read("baskets.parquet").select("id", F.explode("lines").alias("line"))
        return lines.groupBy("line.tag").agg(F.sum("line.n"), F.max("id")).orderBy("tag").limit(5).collect()

    def sorted_write(self) -> object:
        self._read("orders.parquet").orderBy("day", "id").write.parquet(self._out, mode="overwrite")
        return lambda: self._spark.read.parquet(self._out).selectExpr("count(*)", "sum(price)").collect()

    def pivot(self) -> object:
        return self._read("orders.parquet").groupBy("day").pivot("country").sum("price").orderBy("day").limit(2).collect()

    def python_udf(self) -> object:
        words = F.udf(lambda note: len(note.split()), "int")
        return self._read("orders.parquet").where("id < 3000000").select(F.sum(words("note"))).collect()

    def pandas_udf(self) -> object:
        scaled: Any = F.pandas_udf(lambda quantity, item: quantity * 3 + item % 7, "long")  # type: ignore[attr-defined]
        return self._read("orders.parquet").select(F.sum(scaled("quantity", "item"))).collect()

    def to_pandas(self) -> object:
        table = self._read("orders.parquet").where("id < 3000000").selectExpr("id", "item", "double(price) price", "quantity", "country", "note").toPandas()
        return lambda: (table.shape, int(table["item"].sum()), table["note"].max())

    def three_hundred_with_columns(self) -> object:
        """This is last because Sail does not survive it."""
        frame = self._read("customers.parquet").withColumn("c0", F.col("customer"))
        for n in range(1, 300):
            frame = frame.withColumn(f"c{n}", F.when(F.col("segment") > n % 50, F.col(f"c{n - 1}") % 9973 + n).otherwise(F.col("customer")))
        return frame.selectExpr("sum(c299)", "max(c150)").collect()


def timed(options: argparse.Namespace, run: Callable[[], object]) -> Figure:
    seconds, answer = best_of(options, run)
    answer = answer() if callable(answer) else answer
    return Figure(seconds, str([tuple(row) for row in answer] if isinstance(answer, list) else answer))


def measure(options: argparse.Namespace) -> Iterator[tuple[str, Figure]]:
    with SESSIONS[options.engine](options.iskra) as spark, tempfile.TemporaryDirectory() as scratch:
        work = Work(spark, options.folder, scratch)
        for name in vars(Work):
            if name[0] != "_" and re.search(options.only, name):
                yield attempt(options, name.replace("_", " "), partial(timed, options, getattr(work, name)))


if __name__ == "__main__":
    arguments = parser_of(__doc__, "connect,sail,spark").parse_args()
    if not (arguments.folder / "complete").exists():
        make_inputs(arguments.folder)
    compare(arguments, measure)
