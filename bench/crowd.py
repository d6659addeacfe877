"""Times `iskra server` under many clients at once, and prints Markdown.

    crowd.py ISKRA FOLDER

FOLDER has TPC-H. First 32 sessions each run its queries, in an order of their own, and check the
answers. Then, under FAIR, a short query is timed alone and beside a long one in another pool.
"""

import random
import statistics
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from comparison import peak_megabytes
from queries import checked
from sessions import connect

CLIENTS = 32
LONG = "SELECT count(DISTINCT l_comment, l_partkey % 3), max(sha2(l_comment, 256)) FROM lineitem"


def join(first: Any, folder: Path, pool: str) -> Any:
    session = first.newSession()
    session.conf.set("spark.scheduler.pool", pool)
    for file in folder.glob("*.parquet"):
        session.read.parquet(str(file)).createOrReplaceTempView(file.stem)
    return session


def crowd(first: Any, folder: Path) -> None:
    def client(number: int) -> int:
        session, files = join(first, folder, str(number)), sorted(folder.glob("q*.sql"))
        for file in random.Random(number).sample(files, len(files)):
            checked(lambda query: (0, session.sql(query).collect()), file)
        return len(files)

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        answers = sum(clients.map(client, range(CLIENTS)))
    print(f"| {CLIENTS} clients, {answers} right answers | {time.perf_counter() - start:.1f} s; the server peaks at {peak_megabytes()} MB |")


def median_time(session: Any, query: str) -> float:
    times = []
    for _ in range(41):
        start = time.perf_counter()
        session.sql(query).collect()
        times.append(time.perf_counter() - start)
        time.sleep(0.03)
    return statistics.median(times)


def beside_a_long_query(first: Any, folder: Path) -> None:
    short, long, done = join(first, folder, "short"), join(first, folder, "long"), threading.Event()
    queries = {name: (folder / f"{name}.sql").read_text().strip().rstrip(";") for name in ("q06", "q03")}
    idle = {name: median_time(short, query) for name, query in queries.items()}

    def keep_busy() -> None:
        while not done.is_set():
            long.sql(LONG).collect()

    with ThreadPoolExecutor(1) as other:
        busy = other.submit(keep_busy)
        try:
            for name, query in queries.items():
                beside = median_time(short, query)
                print(f"| {name} alone; beside a long query | {idle[name] * 1e3:.0f} ms; {beside * 1e3:.0f} ms ({beside / idle[name]:.1f} times that) |")
        finally:
            done.set()
        busy.result()


if __name__ == "__main__":
    with connect(sys.argv[1], "--conf", "spark.scheduler.mode=FAIR") as spark:
        print("| Workload | Iskra |\n|---|---|")
        for workload in crowd, beside_a_long_query:
            workload(spark, Path(sys.argv[2]).resolve())
