import sys

import neighbour
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
total = spark.sparkContext.parallelize(range(1, 101), 4).map(lambda n: (n % 2, neighbour.double(n))).reduceByKey(int.__add__).values().sum()
doubled = spark.range(1, 101, 1, 4).select(F.sum(F.udf(neighbour.double, "long")("id"))).first()[0]
print(sys.argv[1], total, doubled)
spark.stop()
