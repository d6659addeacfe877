"""Principal components."""

import numpy as np
from pyspark.ml.feature import PCA
from pyspark.ml.linalg import Vectors


def _check(t, name, x, k, sparse=False):
    rows = t.table(sparse, id=np.arange(len(x)), features=x)
    model = PCA(k=k, inputCol="features", outputCol="out").fit(rows)
    few = rows.where("id < 5").orderBy("id")
    t.equal(name, [model.pc, model.explainedVariance, repr(model).replace(model.uid, "")])
    t.equal(f"{name} rows", model.transform(few).select("out"))
    return model, few


def components(t):
    x = t.random.normal(size=(100_000, 12)) @ t.random.normal(size=(12, 12)) + 5
    t.portable("model", *_check(t, "dense", x, 4))
    _check(t, "far", x[:1000] + 1e7, 3)
    _check(t, "sparse", x[:5000] * (t.random.random((5000, 12)) < 0.2), 12, True)
    for width in 1, 3, 25, 26, 100, 300:
        _check(
            t,
            f"width {width}",
            t.random.normal(size=(500, width)) @ t.random.normal(size=(width, width)),
            min(width, 6),
        )
    x[:, 2] = 3
    _check(t, "constant column", x[:1000], 3)


def edges(t):
    one, two = Vectors.dense(1.0, 2.0), Vectors.dense(5.0, 3.0)
    inputs = {
        "one row": [one],
        "equal rows": [one, one],
        "two rows": [one, two],
        "null": [one, two, None],
        "NaN": [one, two, Vectors.dense(float("nan"), 1.0)],
        "two sizes": [one, two, Vectors.dense(1.0)],
    }
    frames = {
        name: t.spark.createDataFrame([(x,) for x in rows], ["x"]) for name, rows in inputs.items()
    }
    frames["empty"] = frames["one row"].limit(0)

    def fit(rows, **params):
        model = PCA(inputCol="x", outputCol="out", **params).fit(rows)
        return [model.pc, model.explainedVariance]

    for name, rows in frames.items():
        t.outcome(name, lambda rows=rows: fit(rows, k=1), may_refuse=name == "NaN")
    t.outcome("k too large", lambda: fit(frames["two rows"], k=3))
    t.outcome("no k", lambda: fit(frames["two rows"]))
