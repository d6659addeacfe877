test_that("PySpark's DataFrames share the application with DBI", {
  withr::local_dir(tempdir()) # or reticulate would take this repository for a project of Python's
  con <- connect()
  spark <- reticulate::import("pyspark.sql")$SparkSession$builder$getOrCreate()
  functions <- reticulate::import("pyspark.sql.functions")
  cars <- spark$createDataFrame(mtcars)
  means <- cars$groupBy("cyl")$agg(functions$avg("mpg")$alias("mpg"))$orderBy("cyl")$toPandas()
  expect_equal(as.list(means)[c("cyl", "mpg")], as.list(aggregate(mpg ~ cyl, mtcars, mean)))
  expect_identical(spark$conf$get("spark.sql.session.timeZone"), "UTC")

  cars$createGlobalTempView("cars")
  expect_equal(collect(tbl(con, I("global_temp.cars"))), as_tibble(mtcars))

  twice <- functions$udf(reticulate::py_eval("lambda x: x * 2", convert = FALSE), "double")
  expect_equal(cars$select(functions$sum(twice("hp")))$toPandas()[[1]], 2 * sum(mtcars$hp))
  spark$stop()
})
