# The server has TLS. CERTIFICATE, PGPORT and PGPASSWORD say how else to reach it.
url <- Sys.getenv("SPARK_REMOTE")
certificate <- Sys.getenv("CERTIFICATE")

test_that("the token and the certificate are checked", {
  expect_identical(dbGetQuery(connect(url, ca_file = certificate), "SELECT 6 * 7 AS a")$a, 42L)
  expect_error(connect(url), "certificate")
  wrong <- expect_error(connect(sub("token=", "token=x", url), ca_file = certificate), "token is missing or wrong")
  plain <- expect_error(connect(sub(";use_ssl=true", "", url)), "connection to http://localhost")
  malformed <- expect_error(connect(sub("sc:", "spark:", url)), "must be like sc://")
  expect_no_match(paste(wrong, plain, malformed, format(connect(url, ca_file = certificate))), Sys.getenv("PGPASSWORD"))
  expect_error(connect(""), "iskra submit")
})

test_that("the properties of iskra submit reach the session", {
  expect_identical(dbGetQuery(connect(ca_file = certificate), "SET spark.sql.note")$value, "a + b=100%")
})

test_that("dplyr works through ODBC, with dbplyr's own dialect of Spark SQL", {
  dbWriteTable(connect(ca_file = certificate), "people", people)
  odbc <- dbConnect(
    odbc::odbc(), driver = Sys.getenv("ODBC_DRIVER"), server = "localhost", port = Sys.getenv("PGPORT"), database = "spark_catalog",
    uid = "ada", pwd = Sys.getenv("PGPASSWORD"), sslmode = "require", BoolsAsChar = 0
  )
  withr::defer(dbDisconnect(odbc))
  expect_true("people" %in% dbListTables(odbc))
  remote <- tbl(dbplyr::with_dialect(odbc, dbplyr::dialect_spark_sql()), "people")
  expect_equal(comparable(collect(remote), FALSE), comparable(people, FALSE))
  summary <- function(rows) rows |> filter(ok, day > as.Date("2020-01-01")) |> summarise(n = n(), x = mean(x, na.rm = TRUE), .by = team)
  expect_equal(comparable(collect(summary(remote)), FALSE), comparable(summary(people), FALSE))
  expect_identical(dbGetQuery(odbc, "SELECT text FROM people WHERE id = ?", params = list(7L))$text, people$text[[7]])

  recent <- head(filter(people, is.na(time) | time > 0), 40) # odbc garbles a fraction of a second before 1970
  dbWriteTable(odbc, "written", recent)
  expect_equal(comparable(dbReadTable(odbc, "written"), FALSE), comparable(recent, FALSE))
})
