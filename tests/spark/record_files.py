"""Writes the Parquet fixtures, and records what Spark reads from them and from partition folders.

Run it from the top of the project, with pyspark, pyarrow and duckdb installed.
"""

# mypy: disable-error-code="import-not-found,import-untyped"

import datetime as dt
import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

FIXTURES = Path("internal/sql/source/parquet/testdata")
PARTITIONS = Path("internal/sql/source/files/testdata/partitions.json")
ROWS = 150
EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


def column(of: Any, value: Callable[[int], object]) -> Any:
    """Returns a column with scattered nulls and a run of them, of numbers around zero."""
    numbers = [(i * 37) % 101 - 50 for i in range(ROWS)]
    return pa.array(
        [None if i % 7 == 3 or 60 <= i < 80 else value(n) for i, n in enumerate(numbers)], of
    )


def instant(n: int) -> dt.datetime:
    return EPOCH + dt.timedelta(days=n * 300, milliseconds=n * 7)


def flat_table() -> Any:
    columns = {
        "flag": column(pa.bool_(), lambda n: n % 3 == 0),
        "i8": column(pa.int8(), lambda n: n),
        "i16": column(pa.int16(), lambda n: n * 600),
        "i32": column(pa.int32(), lambda n: n * 42_000_000),
        "i64": column(pa.int64(), lambda n: n * 180_000_000_000_000_000),
        "u8": column(pa.uint8(), lambda n: n % 256),
        "u16": column(pa.uint16(), lambda n: n % 2**16),
        "u32": column(pa.uint32(), lambda n: n % 2**32),
        "u64": column(pa.uint64(), lambda n: n % 2**64),
        "f32": column(pa.float32(), lambda n: float("nan") if n == 7 else n / 4),
        "f64": column(pa.float64(), lambda n: float("nan") if n == 7 else n / 8),
        "d5": column(pa.decimal128(5, 2), lambda n: Decimal(n * 1999).scaleb(-2)),
        "d18": column(pa.decimal128(18, 3), lambda n: Decimal(n * 10**16 + 1).scaleb(-3)),
        "d38": column(pa.decimal128(38, 4), lambda n: Decimal(f"{n**21}e-4")),
        "text": column(
            pa.string(), lambda n: "é" * (n == 9) + "abcdefghijklmnopqrstuvwxyz"[: n % 20]
        ),
        "bytes": column(pa.binary(), lambda n: str(n).encode() * (n % 8)),
        "fixed": column(pa.binary(3), lambda n: b"%03d" % abs(n)),
        "day": column(pa.date32(), lambda n: instant(n).date()),
        "ms": column(pa.timestamp("ms", "UTC"), instant),
        "us": column(pa.timestamp("us", "UTC"), instant),
        "local": column(pa.timestamp("us"), instant),
    }
    return pa.table(columns)


def nested_table() -> Any:
    point = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])

    def numbers(n: int) -> list[int | None]:
        return [None if j == 2 else n + j for j in range(n % 5)]

    def points(n: int) -> list[object]:
        return [
            x and {"x": x, "tags": None if x % 4 == 0 else ["a tag that is long"] * (x % 3)}
            for x in numbers(n + 99)
        ]

    columns = {
        "list": column(pa.list_(pa.int64()), numbers),
        "lists": column(
            pa.list_(pa.list_(pa.int16())), lambda n: [x and numbers(x) for x in numbers(n + 99)]
        ),
        "point": column(point, lambda n: {"x": n or None, "tags": ["t"] * (n % 3)}),
        "points": column(pa.list_(point), points),
        "map": column(
            pa.map_(pa.string(), pa.list_(pa.int32())),
            lambda n: [(f"k{j}", numbers(n + j)) for j in range(n % 3)],
        ),
    }
    return pa.table(columns)


def write_with_pyarrow() -> None:
    def write(name: str, table: Any, **options: object) -> None:
        pq.write_table(table, FIXTURES / f"pyarrow-{name}.parquet", store_schema=False, **options)

    flat, nested = flat_table(), nested_table()
    tiny_pages = {"data_page_size": 64, "write_batch_size": 23}
    write("snappy", flat, row_group_size=60, write_page_checksum=True)
    write("gzip-v2", flat, compression="gzip", data_page_version="2.0", use_dictionary=False)
    write(
        "zstd-int96",
        flat,
        compression="zstd",
        use_deprecated_int96_timestamps=True,
        store_decimal_as_integer=True,
    )
    write(
        "lz4-fallback", flat, compression="lz4", dictionary_pagesize_limit=64, write_batch_size=40
    )
    delta = dict.fromkeys(["i8", "i32", "i64", "u32", "u64", "day", "us"], "DELTA_BINARY_PACKED")
    delta |= dict.fromkeys(["text", "fixed", "d18"], "DELTA_BYTE_ARRAY") | {
        "bytes": "DELTA_LENGTH_BYTE_ARRAY"
    }
    delta |= dict.fromkeys(["f32", "f64", "i16", "ms", "d38"], "BYTE_STREAM_SPLIT")
    write("delta", flat, compression="none", use_dictionary=False, column_encoding=delta)
    write("nested", nested, compression="none", write_statistics=False, **tiny_pages)
    write("nested-v2", nested, data_page_version="2.0", use_dictionary=False, row_group_size=100)
    write("empty", flat.slice(0, 0).select(["i8", "text"]))
    write("nanos", pa.table({"t": column(pa.timestamp("ns", "UTC"), lambda n: n * 1_000_000_123)}))
    write("time", pa.table({"t": column(pa.time64("us"), lambda n: abs(n) * 1_000_000_123)}))
    write("time-millis", pa.table({"t": column(pa.time32("ms"), abs)}))
    write("nulls", pa.table({"n": pa.nulls(3), "s": pa.nulls(3, pa.string())}))
    write("twice", pa.table({"a": [1], "A": [2]}))


def write_with_duckdb() -> None:
    rows = """select i::int n, nullif(i % 5, 0) few, 'row ' || i * 1e9::bigint s, 'kind ' || i % 3 kind, (i / 4)::double f,
        (i * 1.25)::decimal(7, 2) d7, (i * 1e20)::decimal(30, 2) d30, date '2020-01-01' + i::int as day,
        timestamp '2020-01-01' + to_hours(i) ts, range(i % 4) l, {'a': i, 'b': [i::text]} st, map([i], ['v']) m
        from range(150) t(i)"""
    for version in ("v1", "v2"):
        duckdb.sql(
            f"copy ({rows}) to '{FIXTURES}/duckdb-{version}.parquet' (parquet_version {version})"
        )
    duckdb.sql(
        f"copy (select '00000000-0000-0000-0000-000000000001'::uuid u) to '{FIXTURES}/duckdb-uuid.parquet'"
    )


def write_with_spark(spark: SparkSession, scratch: Path) -> None:
    def write(name: str, columns: str, **settings: str) -> None:
        for key, value in settings.items():
            spark.conf.set(f"spark.sql.parquet.{key}", value)
        spark.sql(f"select {columns} from range(0, 150, 1, 1)").write.parquet(str(scratch / name))
        shutil.copy(next((scratch / name).glob("*.parquet")), FIXTURES / f"spark-{name}.parquet")
        for key in settings:
            spark.conf.unset(f"spark.sql.parquet.{key}")

    columns = """id, timestamp_micros(id * id * 999999937 - 1000000000000) ts, cast(id / -8 as decimal(9, 3)) d9,
        cast(id * 1e20 as decimal(30, 1)) d30, make_ym_interval(0, int(id)) ym, array(make_dt_interval(0, int(id))) dt,
        sequence(0, id % 3) l, array(id, null) holes, array(struct(id)) ones, array(array(id), array()) ll,
        if(id % 4 = 0, null, map(id, struct(id a, 'x' b))) m"""
    write("default", columns)
    write("legacy-lz4", columns, writeLegacyFormat="true", **{"compression.codec": "lz4"})
    legacy = {"datetimeRebaseModeInWrite": "LEGACY", "int96RebaseModeInWrite": "LEGACY"}
    write("hybrid-modern", "date '1582-10-15' + int(id) d, timestamp '1900-01-01' t", **legacy)
    write("hybrid-ancient", "date '1000-01-01' d, timestamp '1000-01-01' t", **legacy)
    write("ancient", "date '1000-01-01' d, timestamp '1000-01-01' t")


# Schemas that a user might give, besides the one that is inferred.
SCHEMAS = {
    "pyarrow-snappy": [
        "I8 int, i16 double, i32 bigint, f32 double, d5 decimal(9,4), d18 decimal(30,3), absent string, bytes string",
        "i32 decimal(12,2), i64 decimal(22,1), day timestamp_ntz, local timestamp, text binary, d18 decimal(30,8)",
        "i64 int",
        "f64 float",
        "text int",
        "d5 decimal(5,1)",
    ],
    "pyarrow-nested": [
        "point struct<TAGS:array<string>, y:int>, points array<struct<x:bigint>>, absent map<int,int>",
        "point struct<y:int>, lists array<array<int>>",
    ],
}

# Each case is the folders of a table's files.
FOLDERS = [
    "a=1 a=-02 a=+3",
    "a=1 a=3000000000",
    "a=1 a=12345678901234567890123",
    "a=1 a=1.5",
    "a=1e3",
    "a=1.5 a=1d a=NaN a=1.0E-3",
    "a=3000000000 a=1.5",
    "a=12345678901234567890123 a=1.5",
    "a=01 a=x",
    "a=true",
    "a=2020-01-02 a=__HIVE_DEFAULT_PARTITION__",
    "a=2020-02-30",
    "a=2020-1-2",
    "a=2020-01-02 a=1",
    "a=2020-01-02 a=2020-01-02%2003%3A04%3A05",
    "a=2020-01-02%2003%3A04%3A05.5",
    "a=2020-01-02%2003%3A04%3A05.123",
    "a=__HIVE_DEFAULT_PARTITION__",
    "a%3Db=x%2Fy%25z%zz a%3Db=%E9",
    "_a=1/b=x _a=2/b=y",
    "a=1/extra a=2",
    "top/a=1 top/a=2",
    "n=7",
    "a=1 b=2",
    "a=1/b=2 a=2",
    "x/a=1 y/a=2",
    "a=",
    "=1",
]


def outcome(
    read: Callable[[], DataFrame], summarise: Callable[[list[str]], str]
) -> dict[str, object]:
    """Returns the schema and a summary of each column as text, or the error's condition."""
    try:
        frame = read()
        rows = frame.selectExpr(
            *[f"coalesce(string(`{name}`), 'null')" for name in frame.columns]
        ).collect()
    except PySparkException as error:
        return {"error": error.getCondition()}
    except Exception as error:  # noqa: BLE001 - the JVM's own errors have no common type here
        return {"error": str(error).partition("[")[2].partition("]")[0]}
    columns = [summarise([row[i] for row in rows]) for i in range(len(frame.columns))]
    return {"schema": frame.schema.simpleString(), "columns": " ".join(columns)}


def digest(values: list[str]) -> str:
    return hashlib.sha256("\n".join(values).encode()).hexdigest()[:8]


def read_fixture(spark: SparkSession, path: Path, given: str) -> dict[str, object]:
    reader = spark.read.schema(given) if given else spark.read
    return {"file": path.name, "given": given} | outcome(lambda: reader.parquet(str(path)), digest)


def read_folders(spark: SparkSession, root: Path, folders: str) -> dict[str, object]:
    for folder in folders.split():
        (root / folder).mkdir(parents=True)
        pq.write_table(pa.table({"n": [1], "s": ["x"]}), root / folder / "data")
    return {"folders": folders} | outcome(
        lambda: spark.read.parquet(str(root)), lambda values: "|".join(sorted(values))
    )


def save(path: Path, cases: list[dict[str, object]]) -> None:
    path.write_text(
        "[\n" + ",\n".join(json.dumps(case, ensure_ascii=False) for case in cases) + "\n]\n"
    )


def main() -> None:
    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    spark = builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
    spark.conf.set("spark.sql.timeType.enabled", "true")
    spark.sparkContext.setLogLevel("OFF")
    with tempfile.TemporaryDirectory() as scratch:
        write_with_pyarrow()
        write_with_duckdb()
        write_with_spark(spark, Path(scratch))
        paths = sorted(FIXTURES.glob("*.parquet"))
        save(
            FIXTURES / "spark.json",
            [read_fixture(spark, p, s) for p in paths for s in ["", *SCHEMAS.get(p.stem, [])]],
        )
        save(
            PARTITIONS,
            [
                read_folders(spark, Path(scratch, str(i)), folders)
                for i, folders in enumerate(FOLDERS)
            ],
        )


if __name__ == "__main__":
    main()
