"""Times format("jdbc") each way on servers of its own, and prints Markdown. Needs Linux.

    jdbc.py ISKRA [ENGINE,...]

The engines are iskra and spark. Each runs alone, and shares every core with the database.
A figure is the best of two runs after one to warm up. Spark is tuned: it batches its
inserts, writes from every core, and fetches in pieces. Reads have a partition for each core.
"""

import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import pyspark
from sessions import SESSIONS

ROWS, WARM_UPS, RUNS = 500_000, 1, 2
CORES = os.cpu_count() or 1
QUERY = (
    "SELECT id, id / 7D x, concat('row ', id) s, CAST(id AS DECIMAL(12, 2)) n, "
    "date_from_unix_date(int(id % 20000)) d, timestamp_seconds(id + 1e9) t "
    f"FROM range(0, {ROWS}, 1, {CORES})"
)
COLUMNS = "id BIGINT, x DOUBLE PRECISION, s TEXT, n DECIMAL(12, 2), d DATE, t TIMESTAMP"
Execute = Callable[[str], object]


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return str(free.getsockname()[1])


@contextmanager
def serving(command: list[Any], client: list[str], user: str | None = None) -> Iterator[Execute]:
    def execute(sql: str) -> None:
        subprocess.run(client, input=sql, text=True, check=True, capture_output=True)

    with subprocess.Popen(command, cwd="/", user=user, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                try:
                    execute("SELECT 1")
                    break
                except subprocess.CalledProcessError:
                    time.sleep(0.2)
            yield execute
        finally:
            server.terminate()


@contextmanager
def postgresql(folder: Path) -> Iterator[tuple[str, Execute]]:
    programs, port = max(Path("/usr/lib/postgresql").glob("*/bin")), free_port()
    user = "nobody" if os.geteuid() == 0 else None
    folder.chmod(0o777)
    data = ["-D", str(folder / "data")]
    initdb = [str(programs / "initdb"), *data, "-U", "bench", "-A", "trust", "-E", "UTF8", "-N"]
    subprocess.run(initdb, cwd="/", user=user, check=True, capture_output=True)
    server = [programs / "postgres", *data, "-h", "127.0.0.1", "-p", port, "-k", ""]
    url = f"postgresql://127.0.0.1:{port}/postgres?user=bench"
    with serving(server, ["psql", "-X", "-v", "ON_ERROR_STOP=1", url], user) as execute:
        yield f"jdbc:{url}&reWriteBatchedInserts=true", execute


@contextmanager
def mariadb(folder: Path) -> Iterator[tuple[str, Execute]]:
    data, port = ["--no-defaults", f"--datadir={folder}/data"], free_port()
    install = ["mariadb-install-db", *data, "--auth-root-authentication-method=normal"]
    subprocess.run(install, check=True, capture_output=True)
    local = [f"--socket={folder}/socket", "--user=root"]
    server = ["/usr/sbin/mariadbd", *data, *local, "--bind-address=127.0.0.1", f"--port={port}"]
    with serving(server, ["mariadb", "--no-defaults", *local, "test"]) as execute:
        yield f"jdbc:mysql://127.0.0.1:{port}/test?user=root&rewriteBatchedStatements=true", execute


@contextmanager
def sqlite(folder: Path) -> Iterator[tuple[str, Execute]]:
    with closing(sqlite3.connect(folder / "bench.db")) as db:
        yield f"jdbc:sqlite:{folder}/bench.db?busy_timeout=60000", db.executescript


def best(run: Callable[[], object], before: Callable[[], object] = lambda: None) -> float:
    walls = []
    for _ in range(WARM_UPS + RUNS):
        before()
        start = time.perf_counter()
        run()
        walls.append(time.perf_counter() - start)
    return min(walls[WARM_UPS:])


def measure(session: Any, url: str, execute: Execute) -> tuple[float, float]:
    def empty() -> None:
        execute(f"DROP TABLE IF EXISTS bench; CREATE TABLE bench ({COLUMNS})")

    def table() -> Any:
        return session.read.jdbc(url, "bench", "id", 0, ROWS, CORES, properties=options)

    options = {"batchsize": "10000", "fetchsize": "10000"}
    write = best(lambda: session.sql(QUERY).write.jdbc(url, "bench", "append", options), empty)
    read = best(lambda: table().write.format("noop").mode("overwrite").save())
    if (count := table().count()) != ROWS:
        sys.exit(f"{url} has {count} rows")
    return write, read


DATABASES = {"PostgreSQL": postgresql, "MariaDB": mariadb, "SQLite": sqlite}
ENGINES = {"iskra": ("Iskra", SESSIONS["connect"]), "spark": (f"Spark {pyspark.__version__}", SESSIONS["spark"])}

if __name__ == "__main__":
    print(f"| {ROWS:,} rows of 6 columns | Write, s | Read, s |\n|---|---|---|")
    with ExitStack() as stack:
        started = {
            name: stack.enter_context(start(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
            for name, start in DATABASES.items()
        }
        for engine in sys.argv[2].split(",") if len(sys.argv) > 2 else ENGINES:
            title, session_of = ENGINES[engine]
            with session_of(str(Path(sys.argv[1]).resolve())) as session:
                for name, (url, execute) in started.items():
                    write, read = measure(session, url, execute)
                    print(f"| {title}, {name} | {write:.2f} | {read:.2f} |", flush=True)
