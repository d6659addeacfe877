# What the Python on a page may take for granted, unless it starts its own session.
from pyspark.sql import SparkSession
from pyspark.sql.functions import udf, window

spark = SparkSession.builder.getOrCreate()
sc = spark.sparkContext


def finish(query):
    query.processAllAvailable()
    query.stop()


# A page waits for ever, and its test only for the rows that there are.
from pyspark.sql.connect.streaming.query import StreamingQuery

StreamingQuery.awaitTermination = finish

