"""Checks what a Go test has saved in a folder. The other arguments name decompositions, which only Spark can check."""

import sys
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from pyspark.ml.classification import LinearSVC, LogisticRegression, OneVsRest, OneVsRestModel
from pyspark.ml.clustering import DistributedLDAModel
from pyspark.ml.tuning import CrossValidator, CrossValidatorModel, TrainValidationSplit, TrainValidationSplitModel
from pyspark.sql import SparkSession

folder = Path(sys.argv[1])
spark = SparkSession.builder.config("spark.ui.enabled", "false").config("spark.sql.shuffle.partitions", 2).getOrCreate()


def read(name):
    return spark.read.parquet(str(folder / name))


def load(kind):
    return kind.load(str(folder / kind.__name__))


def vectors(rows, column):
    return np.array([row[column].toArray() for row in rows.orderBy("id").collect()])


def expect_rows(model, kind, column, tolerance=1e-9):
    assert_allclose(vectors(model.transform(rows), column), vectors(read(f"{kind.__name__}.rows"), column), atol=tolerance)


rows = read("rows").cache()
for estimator, kind in (OneVsRest, OneVsRestModel), (CrossValidator, CrossValidatorModel), (TrainValidationSplit, TrainValidationSplitModel):
    expect_rows(load(kind), kind, "rawPrediction")
    expect_rows(load(estimator).fit(rows), kind, "rawPrediction", 1e-4)
cross, split = load(CrossValidatorModel), load(TrainValidationSplitModel)
assert [sorted(map(str, m.values())) for m in cross.getEstimatorParamMaps()] == [["1.0", "multinomial"], ["0.01", "multinomial"]]
assert [[model.stages[0].getRegParam() for model in fold] for fold in cross.subModels] == [[1, 0.01]] * 2
assert [type(*m.values()) for m in split.getEstimatorParamMaps()] == [LogisticRegression, LinearSVC]
assert len(cross.avgMetrics) == len(split.validationMetrics) == 2
# Spark starts its inference from other random numbers at each load.
expect_rows(load(DistributedLDAModel), DistributedLDAModel, "topicDistribution", 1e-3)

for name in sys.argv[2:]:
    from pyspark.mllib.linalg.distributed import RowMatrix

    ours, decomposed = read(name).first(), read(f"{name}.rows")
    theirs = RowMatrix(spark.sparkContext.parallelize(vectors(decomposed, "Features"), 1)).computeSVD(4, computeU=True)
    signs = np.sign((theirs.V.toArray() * ours.V.toArray()).sum(axis=0))
    assert_allclose(ours.S.toArray(), theirs.s.toArray(), rtol=1e-9)
    assert_allclose(ours.V.toArray() * signs, theirs.V.toArray(), atol=1e-7)
    assert_allclose(vectors(decomposed, "u") * signs, [row.toArray() for row in theirs.U.rows.collect()], atol=1e-7)
