import sys

from pyspark.sql import SparkSession

with open(sys.argv[1]) as url:
    spark = SparkSession.builder.remote(url.read().strip()).getOrCreate()
print(spark.range(0, 1000, 1, 4).selectExpr("id % 10 AS k").distinct().count())
spark.stop()
