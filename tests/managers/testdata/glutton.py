"""Takes far more memory in a task than its container has."""

import time

from pyspark import SparkContext


def gorge(_: int) -> int:
    meal = b"x" * (600 << 20)
    time.sleep(120)
    return len(meal)


SparkContext().parallelize([1], 1).map(gorge).collect()
