"""Times pyspark.ml on Iskra and on Spark, with the same program and data.

    ml.py ISKRA [--engines iskra,spark] [--scale 1] [--runs 3] [--growth] [PREFIX...]

A workload is a function in a file of the folder learners. It prepares its data, and returns what
is to be timed, and a measure of that's result, which is printed so that the engines can be compared.
With --growth, Iskra alone runs each at the scale and at ten times that, each time in a new process,
and the report has its processors' time and its peak memory.
"""

import argparse
import contextlib
import importlib
import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
SPARK_FLAGS = (
    "--master local[*] --driver-memory 8g --conf spark.sql.shuffle.partitions=4"
    " --conf spark.serializer=org.apache.spark.serializer.KryoSerializer"
    " --conf spark.ui.showConsoleProgress=false pyspark-shell"
)


class Result(NamedTuple):
    name: str
    seconds: float
    cpu: float  # the seconds of the engine's process, without Python's
    megabytes: float  # its peak so far
    quality: float


def workloads(prefixes: list[str]) -> Iterator[tuple[str, Any]]:
    for file in sorted((HERE / "learners").glob("*.py")):
        module = importlib.import_module(f"learners.{file.stem}")
        for function, workload in inspect.getmembers(module, inspect.isfunction):
            name = f"{file.stem}.{function}"
            own = function[0] != "_" and workload.__module__ == module.__name__
            if own and f"{name}$".startswith(tuple(prefixes)):  # so a $ asks for a whole name
                yield name, workload


def status(pid: int | str, field: str) -> int:
    with contextlib.suppress(OSError):  # since a process may end
        if found := re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1])
    return 0


def measure(options: argparse.Namespace) -> None:
    sys.path.append(str(HERE.parent / "tests" / "ml"))
    from probe import Probe
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    processes = [int(pid) for pid in os.listdir("/proc") if pid.isdigit()]
    engine = next(pid for pid in processes if status(pid, "PPid") == os.getpid())
    cpu_clock = ~engine << 3 | 2  # as clock_getcpuclockid makes it
    for name, workload in workloads(options.prefixes):
        with tempfile.TemporaryDirectory() as folder:
            run, quality = workload(Probe(spark, Path(folder), None), options.scale)
            times, cpu_times = [], []
            for _ in range(options.runs):
                start, spent = time.perf_counter(), time.clock_gettime(cpu_clock)
                result = run()
                times.append(time.perf_counter() - start)
                cpu_times.append(time.clock_gettime(cpu_clock) - spent)
            found = Result(name, min(times), min(cpu_times), status(engine, "VmHWM") / 1024, 0)
            print("RESULT", json.dumps(found._replace(quality=float(quality(result)))), flush=True)
            spark.catalog.clearCache()


def results(
    options: argparse.Namespace, engine: str, scale: float, prefixes: list[str]
) -> Iterator[Result]:
    variables = {"PYSPARK_PYTHON": sys.executable} | (
        {"PYSPARK_SUBMIT_ARGS": SPARK_FLAGS} if engine == "spark" else {}
    )
    launcher = {"iskra": [options.iskra, "submit"], "spark": [sys.executable]}[engine]
    flags = ["--measure", f"--scale={scale}", f"--runs={options.runs}"]
    command = [*launcher, __file__, *flags, options.iskra, *prefixes]
    with subprocess.Popen(
        command, env=os.environ | variables, stdout=subprocess.PIPE, text=True
    ) as child:
        for line in child.stdout or ():
            if line.startswith("RESULT"):
                yield Result(*json.loads(line.removeprefix("RESULT")))
    if child.returncode:
        sys.exit(f"{engine} failed")


def compare(options: argparse.Namespace) -> None:
    ours: dict[str, float] = {}
    for engine in options.engines.split(","):
        for r in results(options, engine, options.scale, options.prefixes):
            ratio = f"{r.seconds / ours[r.name]:6.1f}x" if r.name in ours else ""
            ours.setdefault(r.name, r.seconds)
            print(f"{r.name:36}{engine:6}{r.seconds:8.3f} s{r.quality:14.6g} {ratio}", flush=True)


def report_growth(options: argparse.Namespace) -> None:
    for name, _ in workloads(options.prefixes):
        (small,), (large,) = (
            results(options, "iskra", factor * options.scale, [f"{name}$"]) for factor in (1, 10)
        )
        print(
            f"{name:36}{small.cpu:7.3f} s{large.cpu:7.3f} s{large.cpu / small.cpu:6.1f}x",
            f"{small.megabytes:7.0f} MB{large.megabytes:6.0f} MB",
            f"{large.megabytes / small.megabytes:5.1f}x",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("iskra")
    parser.add_argument("prefixes", nargs="*", default=[""])
    parser.add_argument("--engines", default="iskra,spark")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--growth", action="store_true")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    if options.measure:
        measure(options)
    elif options.growth:
        report_growth(options)
    else:
        compare(options)


if __name__ == "__main__":
    main()
