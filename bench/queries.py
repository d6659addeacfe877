"""Times a set of queries on Iskra and its peers, checks the answers, and prints Markdown.

The folder is made by tests/tpc/prepare.py. The engine "iskra" is `iskra sql`, and "connect" is PySpark on `iskra server`.
"cluster" and "spark-cluster" are standalone clusters of two executors with one core each.
"""

import argparse
import json
import math
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from comparison import Figure, attempt, best_of, compare, parser_of
from sessions import SESSIONS

Rows = Sequence[Sequence[object]]
Runner = Callable[[str], tuple[float, Rows]]


@contextmanager
def iskra(options: argparse.Namespace) -> Iterator[Runner]:
    def timed(query: str) -> tuple[float, Rows]:
        runs = 1 + options.runs
        command = [options.iskra, "sql", "--timing", "-i", str(options.folder / "views.sql")]
        done = subprocess.run(command, input=f"{query};\n" * runs, text=True, capture_output=True, check=False)
        if done.returncode != 0:
            sys.exit(done.stderr)
        times = [float(t) for t in re.findall(r"\(([\d.]+) s\)", done.stderr)]
        lines = done.stdout.splitlines()
        return min(times[-options.runs :]), [line.split("\t") for line in lines[: len(lines) // runs]]

    yield timed


@contextmanager
def duckdb(options: argparse.Namespace) -> Iterator[Runner]:
    import duckdb

    with duckdb.connect() as db:
        db.execute("set parquet_metadata_cache = true")  # as Iskra keeps footers
        db.execute("set default_null_order = 'nulls_first_on_asc_last_on_desc'")
        for file in options.folder.glob("*.parquet"):
            db.read_parquet(str(file)).create_view(file.stem)
        yield lambda query: best_of(options, lambda: db.sql(query.replace("`", '"')).fetchall())


@contextmanager
def on_session(options: argparse.Namespace) -> Iterator[Runner]:
    with SESSIONS[options.engine](options.iskra) as session:
        for file in options.folder.glob("*.parquet"):
            session.read.parquet(str(file)).createOrReplaceTempView(file.stem)
        yield lambda query: best_of(options, lambda: session.sql(query).collect())


def same_cell(got: object, want: str) -> bool:
    try:  # Spark's averages of decimals have six places
        return math.isclose(float(str(got)), float(want), rel_tol=1e-6, abs_tol=2e-6)
    except ValueError:
        return ("NULL" if got is None else str(got)) == want


def checked(run: Runner, file: Path) -> Figure:
    seconds, got = run(file.read_text().strip().rstrip(";"))
    want = json.loads(file.with_suffix(".json").read_text())
    if len(got) != len(want) or not all(all(map(same_cell, a, b)) for a, b in zip(got, want, strict=True)):
        raise ValueError(f"a wrong answer to {file.stem}")
    return Figure(seconds)


def measure(options: argparse.Namespace) -> Iterator[tuple[str, Figure]]:
    with {"iskra": iskra, "duckdb": duckdb}.get(options.engine, on_session)(options) as run:
        for file in sorted(options.folder.glob("q*.sql")):
            if re.search(options.only, file.stem):
                yield attempt(options, file.stem, partial(checked, run, file))


if __name__ == "__main__":
    compare(parser_of(__doc__, "iskra,connect,duckdb,sail,spark").parse_args(), measure)
