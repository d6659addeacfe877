con <- connect()

values <- data.frame(
  logical = c(TRUE, FALSE, NA),
  integer = c(-2147483647L, 2147483647L, NA),
  integer64 = bit64::as.integer64(c("-9223372036854775807", "9007199254740993", NA)),
  double = c(1 / 3, -Inf, NA),
  character = c("it's \\ \"${x}\" ? :a\n日本語 😀", "", NA),
  date = as.Date(c("0001-01-01", "9999-12-31", NA)),
  time = .POSIXct(c(-0.000001, 1700000000.123457, NA), "UTC"),
  duration = as.difftime(c(-1.5, 1e6, NA), units = "secs"),
  bytes = blob::blob(as.raw(c(0, 255)), raw(), NULL)
)

test_that("each type comes back as it was", {
  for (temporary in c(TRUE, FALSE)) {
    dbWriteTable(con, "values", values, temporary = temporary)
    expect_identical(dbReadTable(con, "values"), values)
    expect_identical(dbGetQuery(con, "SELECT * FROM `values` WHERE false"), values[0, ])
    dbRemoveTable(con, "values")
  }
  expect_identical(unname(dbDataType(con, values[1:7])), c("BOOLEAN", "INT", "BIGINT", "DOUBLE", "STRING", "DATE", "TIMESTAMP"))
})

test_that("each type is a parameter and a literal", {
  for (name in names(values)) {
    expect_identical(dbGetQuery(con, "SELECT ? AS v", params = list(values[[name]]))$v, values[[name]], label = name)
    rows <- paste0("(", dbQuoteLiteral(con, values[[name]]), ")", collapse = ", ")
    expect_identical(dbGetQuery(con, paste("VALUES", rows))[[1]], values[[name]], label = name)
  }
})

test_that("other classes become their nearest types", {
  frame <- data.frame(factor = factor(c("b", NA)), latin = c(iconv("é", "UTF-8", "latin1"), NA), nan = c(NaN, NA), days = as.difftime(1:2, units = "days"))
  frame$local <- as.POSIXlt(c("2020-06-01 12:00:00", NA), tz = "Asia/Tokyo")
  frame$array <- list(1:2, NULL)
  frame$struct <- tibble(a = 1:2, b = c("x", NA))
  dbWriteTable(con, "classes", frame, temporary = TRUE)
  expect_identical(as.list(dbReadTable(con, "classes")), list(
    factor = c("b", NA), latin = c("é", NA), nan = c(NaN, NA), days = as.difftime(c(86400, 172800), units = "secs"),
    local = as.POSIXct(c("2020-06-01 03:00:00", NA), tz = "UTC"), array = frame$array, struct = frame$struct
  ))
  expect_identical(dbGetQuery(con, "SELECT ? AS b", params = list(list(as.raw(1), NULL)))$b, blob::blob(as.raw(1), NULL))
  expect_error(dbWriteTable(con, "complex", data.frame(z = 1i)), "Column `z`.*complex")
  expect_identical(as.list(dbGetQuery(con, "SELECT 1Y a, 1.25 b, 0.5F c, NULL d, TIMESTAMP_NTZ '2020-01-01 10:00' e")), list(
    a = 1L, b = 1.25, c = 0.5, d = NA, e = as.POSIXct("2020-01-01 10:00", tz = "UTC")
  ))
  expect_error(dbGetQuery(con, "SELECT INTERVAL 1 MONTH AS m"), "cast it")
})

test_that("text is not garbled", {
  expect_error(dbWriteTable(con, "latin", data.frame(a = "caf\xe9")), "Column `a`.*not valid UTF-8")
  withr::local_locale(c(LC_CTYPE = "C"))
  native <- rawToChar(as.raw(c(0xc5, 0xbc)))
  dbWriteTable(con, "native", data.frame(a = native), temporary = TRUE)
  expect_identical(dbGetQuery(con, paste0("SELECT hex(a || ? || '", native, "') FROM native"), params = list(native))[[1]], "C5BCC5BCC5BC")
})

test_that("a connection has its own options and session", {
  other <- connect(bigint = "numeric", conf = list(spark.sql.session.timeZone = "Asia/Tokyo", spark.sql.ansi.enabled = FALSE))
  expect_identical(as.list(dbGetQuery(other, "SELECT 1L a, 1 / 0 b, TIMESTAMP '2020-01-01 10:00' c")), list(
    a = 1, b = NA_real_, c = as.POSIXct("2020-01-01 10:00", tz = "Asia/Tokyo")
  ))
  dbWriteTable(con, "private", values, temporary = TRUE)
  expect_false(dbExistsTable(other, "private"))
  expect_error(connect(password = "x"), "password")
  expect_error(connect(conf = list(spark.executor.memory = "1g")), "spark.executor.memory")
  expect_error(dbBegin(con), "no transactions")

  set.seed(1)
  seed <- .Random.seed
  closed <- dbConnect(iskra::iskra())
  expect_identical(.Random.seed, seed)
  dbDisconnect(closed)
  expect_error(dbGetQuery(closed, "SELECT 1"), "closed")
})

test_that("names may be odd", {
  names <- c("a b", "a.b", "se`lect", "select", "it's", "\"", "zażółć", "1.5", "a,b", "schema", "?", ":x", "a\\")
  frame <- setNames(as.data.frame(as.list(seq_along(names))), names)
  dbWriteTable(con, "odd", frame)
  dbAppendTable(con, "odd", rev(frame))
  expect_identical(dbListFields(con, "odd"), names)
  expect_identical(dbReadTable(con, "odd", check.names = FALSE), rbind(frame, frame))
  remote <- copy_to(con, frame, "an `odd` name") |> mutate(across(everything(), \(x) x + 1L)) |> arrange(`se\`lect`)
  expect_identical(collect(remote), as_tibble(frame + 1L))
  expect_true("an `odd` name" %in% dbListTables(con))
  expect_identical(dbUnquoteIdentifier(con, dbQuoteIdentifier(con, Id("a.b", "c`d"))), list(Id("a.b", "c`d")))
  dbRemoveTable(con, "odd")
})

test_that("tables are made, added to, replaced and removed", {
  dbExecute(con, "CREATE DATABASE shop")
  for (temporary in c(TRUE, FALSE)) {
    name <- if (temporary) "stock" else Id("shop", "stock")
    read <- function() arrange(dbReadTable(con, name), a)
    dbCreateTable(con, name, c(a = "INT", b = "STRING"), temporary = temporary)
    expect_identical(dbAppendTable(con, name, data.frame(b = "x", a = 1)), 1L)
    dbWriteTable(con, name, data.frame(a = 2L), append = TRUE)
    expect_identical(read(), data.frame(a = 1:2, b = c("x", NA)))
    expect_error(dbAppendTable(con, name, data.frame(nothing = 1)), "nothing")
    expect_error(dbWriteTable(con, name, data.frame(a = 3L), temporary = temporary), "ALREADY_EXISTS")
    expect_error(dbWriteTable(con, name, data.frame(a = "x"), field.types = c(a = "INT"), temporary = temporary, overwrite = TRUE), "CAST_INVALID_INPUT")
    expect_identical(read()$a, 1:2)
    dbWriteTable(con, name, data.frame(a = 3, row.names = "r"), row.names = TRUE, field.types = c(a = "INT"), temporary = temporary, overwrite = TRUE)
    expect_identical(read(), data.frame(row_names = "r", a = 3L))
    dbRemoveTable(con, name)
    expect_false(dbExistsTable(con, name))
    expect_error(dbRemoveTable(con, name), "no table")
  }
  dbExecute(con, "DROP DATABASE shop")
})

test_that("parameters are bound by place and by name, again and again", {
  expect_identical(dbGetQuery(con, "SELECT :b - :a AS d, ':a' AS s", params = list(a = 1L, b = 3L)), data.frame(d = 2L, s = ":a"))
  result <- dbSendQuery(con, "SELECT int(id) AS id FROM range(?) ORDER BY id LIMIT ?")
  expect_error(dbFetch(result), "UNBOUND_SQL_PARAMETER")
  dbBind(result, list(2:3, c(5L, 2L)))
  expect_identical(dbFetch(result)$id, c(0:1, 0:1))
  dbClearResult(result)
  expect_identical(dbGetQuery(con, "SELECT ? AS a", params = list(integer())), data.frame(a = integer()))
  dbExecute(con, "CREATE TABLE bound (a STRING)")
  dbExecute(con, "INSERT INTO bound VALUES (?)", params = list(c("x", "'); --")))
  expect_error(dbExecute(con, "INSERT INTO bound VALUES (?)"), "UNBOUND_SQL_PARAMETER")
  expect_setequal(dbReadTable(con, "bound")$a, c("x", "'); --"))
  dbRemoveTable(con, "bound")
})

test_that("a result is fetched in parts, and need not be finished", {
  open <- getAllConnections()
  result <- dbSendQuery(con, "SELECT int(id) AS id FROM range(5)")
  endless <- dbSendQuery(con, "SELECT id FROM range(0, 10000000000, 1, 100000)")
  expect_identical(dbColumnInfo(result), data.frame(name = "id", type = "integer"))
  expect_identical(dbFetch(result, 3)$id, 0:2)
  expect_identical(nrow(dbFetch(endless, 250000)), 250000L)
  expect_false(dbHasCompleted(result))
  expect_identical(dbFetch(result, 2)$id, 3:4)
  expect_true(dbHasCompleted(result))
  expect_identical(dbFetch(result)$id, integer())
  dbClearResult(result)
  dbClearResult(endless)
  expect_identical(getAllConnections(), open)
})

test_that("a failure has its condition, and is never taken for the end", {
  failure <- expect_error(dbGetQuery(con, "SELECT zażółć"), class = "iskra_error")
  expect_match(conditionMessage(failure), "zażółć")
  expect_identical(expect_error(dbGetQuery(con, "SELECT 1 / 0"))$condition, "DIVIDE_BY_ZERO")
  late <- dbSendQuery(con, "SELECT 1 / (id - 999999) FROM range(0, 1000000, 1, 100)")
  expect_error(dbFetch(late), "DIVIDE_BY_ZERO")
  expect_error(dbFetch(late), "DIVIDE_BY_ZERO")
  dbClearResult(late)
})

test_that("a table may be larger than a request", {
  large <- data.frame(id = 1:1000000, text = strrep(sprintf("%05d", 1:1000), 30))
  dbWriteTable(con, "large", large, temporary = TRUE)
  expect_true(identical(dbReadTable(con, "large"), large))
})
