"""Runs the same workloads on several engines, each alone in a process of its own, and prints Markdown."""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# The others run in this interpreter, which has the peers.
ON_PINNED_PYSPARK = ("connect", "cluster", "spark", "spark-cluster")
PACKAGES = {"duckdb": "duckdb", "spark": "pyspark", "spark-cluster": "pyspark", "sail": "pysail"}


@dataclass
class Figure:
    seconds: float | None  # None if the engine could not run it
    answer: str = ""  # on which all must agree


Measure = Callable[[argparse.Namespace], Iterator[tuple[str, Figure]]]


def engine_processes(pid: int | None = None) -> list[int]:
    """Returns this process's descendants, or itself if the engine is within it."""
    found = []
    for file in Path(f"/proc/{pid or os.getpid()}/task").glob("*/children"):
        with suppress(OSError):  # a thread has ended
            for child in map(int, file.read_text().split()):
                found += [child, *engine_processes(child)]
    return found if found or pid else [os.getpid()]


def peak_megabytes() -> int:
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in engine_processes())
    return sum(int(peak) for text in statuses for peak in re.findall(r"VmHWM:\s+(\d+)", text)) >> 10


def processor_time() -> float:
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in engine_processes())  # as clock_getcpuclockid


def best_of(options: argparse.Namespace, run: Callable[[], T]) -> tuple[float, T]:
    clock = processor_time if options.cpu else time.perf_counter
    times = []
    for _ in range(1 + options.runs):
        start = clock()
        result = run()
        times.append(clock() - start)
    return min(times[1:] or times), result


def parser_of(description: str | None, engines: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("iskra", help="the binary")
    parser.add_argument("folder", type=lambda text: Path(text).resolve(), help="of the data")
    parser.add_argument("--engines", default=engines)
    parser.add_argument("--only", default="", help="a pattern of workloads' names")
    parser.add_argument("--runs", type=int, default=3, help="after a warm-up; the best counts")
    parser.add_argument("--cpu", action="store_true", help="count the engine's processor time, which a busy machine disturbs less")
    parser.add_argument("--engine", help=argparse.SUPPRESS)
    return parser


def report(options: argparse.Namespace, measure: Measure) -> None:
    """Prints each figure as it comes, since a workload may crash a peer."""
    title = f"{options.engine} {version(PACKAGES[options.engine])}" if options.engine in PACKAGES else options.engine
    for name, figure in measure(options):
        print(options.engine, name, figure.seconds, sep="\t", file=sys.stderr)
        print(json.dumps({"title": title, "name": name, "figure": asdict(figure), "peak": peak_megabytes()}), flush=True)


def compare(options: argparse.Namespace, measure: Measure) -> None:
    if options.engine:
        return report(options, measure)
    results, faults = [], []
    for engine in options.engines.split(","):
        python = os.environ["SPARK_PYTHON"] if engine in ON_PINNED_PYSPARK else sys.executable
        done = subprocess.run([python, *sys.argv, "--engine", engine], text=True, stdout=subprocess.PIPE, check=False)
        if lines := [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]:
            results.append(lines[-1] | {"figures": {line["name"]: line["figure"] for line in lines}})
        if done.returncode != 0 and (engine not in PACKAGES or not lines):
            faults.append(f"{engine} failed")

    def row(*cells: object) -> None:
        print("|", " | ".join("-" if cell is None else str(cell) for cell in cells), "|")

    row(f"{options.folder.name}, ms", *(r["title"] for r in results))
    print("|---" * (len(results) + 1) + "|")
    totals = [0.0] * len(results)
    for name in results[0]["figures"] if results else []:
        figures = [Figure(**r["figures"].get(name, {"seconds": None})) for r in results]
        row(name, *(f.seconds and round(f.seconds * 1e3) for f in figures))
        if all(f.seconds is not None for f in figures):
            totals = [total + (f.seconds or 0) for total, f in zip(totals, figures, strict=True)]
        if len({f.answer for f in figures if f.seconds is not None}) > 1:
            faults.append(f"the engines disagree on {name}: {[f.answer for f in figures]}")
    row("total of those that all ran", *(round(total * 1e3) for total in totals))
    row("peak memory, MB", *(r["peak"] for r in results))
    if faults:
        sys.exit("\n".join(faults))


def attempt(options: argparse.Namespace, name: str, measure: Callable[[], Figure]) -> tuple[str, Figure]:
    """A peer may fail a workload, and then has no figure for it. Iskra may not."""
    try:
        return name, measure()
    except Exception as error:
        if options.engine not in PACKAGES:
            raise
        print(f"{options.engine} fails {name}: {error!s:.200}", file=sys.stderr)
        return name, Figure(None)
