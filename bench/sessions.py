"""PySpark sessions on each engine. Each is given the path of Iskra's binary."""

import os
import re
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import Any

from pyspark.sql import SparkSession

os.environ["PYSPARK_PYTHON"] = sys.executable


@contextmanager
def remote(url: str) -> Iterator[Any]:
    session = SparkSession.builder.remote(url).getOrCreate()
    try:
        yield session
    finally:
        session.stop()


@contextmanager
def connect(iskra: str, *flags: str) -> Iterator[Any]:
    token = secrets.token_hex()
    env = os.environ | {"SPARK_CONNECT_AUTHENTICATE_TOKEN": token}
    command = [iskra, "server", "--port", "0", *flags]
    with subprocess.Popen(command, env=env, text=True, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            with remote(f"{server.stdout.readline().strip()};token={token}") as session:
                yield session
        finally:
            server.terminate()


@contextmanager
def cluster(iskra: str) -> Iterator[Any]:
    """Two executors of one core each."""
    with ExitStack() as stack:

        def start(*arguments: str) -> str:
            daemon = stack.enter_context(subprocess.Popen([iskra, *arguments, "--webui-port=0"], text=True, stderr=subprocess.PIPE))
            stack.callback(daemon.terminate)
            assert daemon.stderr
            return next(line for line in daemon.stderr if "ready" in line)

        url = re.findall(r"spark://\S+", start("master", "--host=127.0.0.1", "--port=0"))[0]
        for _ in range(2):
            start("worker", "--cores=1", "--memory=8g", "--work-dir", stack.enter_context(tempfile.TemporaryDirectory()), url)
        yield stack.enter_context(connect(iskra, "--master", url))


@contextmanager
def spark(_: str, master: str = "local[*]") -> Iterator[Any]:
    settings: dict[str, Any] = {
        "spark.driver.memory": "8g",
        "spark.executor.memory": "4g",
        "spark.driver.extraClassPath": os.environ.get("SPARK_JARS", ""),
        "spark.sql.shuffle.partitions": 2 * (os.cpu_count() or 1),
        "spark.sql.execution.arrow.pyspark.enabled": True,
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
    }
    with SparkSession.builder.master(master).config(map=settings).getOrCreate() as session:
        yield session


@contextmanager
def sail(_: str) -> Iterator[Any]:
    from pysail.spark import SparkConnectServer

    server = SparkConnectServer("127.0.0.1", 0)
    server.start()
    try:
        with remote(f"sc://localhost:{server.listening_address[1]}") as session:
            yield session
    finally:
        server.stop()


SESSIONS: dict[str, Callable[[str], AbstractContextManager[Any]]] = {
    "connect": connect,
    "cluster": cluster,
    "spark": spark,
    "spark-cluster": partial(spark, master="local-cluster[2,1,4096]"),
    "sail": sail,
}
