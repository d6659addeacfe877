# DBI's driver and connection. Start here, and then read result.R and tables.R.

setClass("IskraDriver", contains = "DBIDriver")
setClass("IskraConnection", contains = "DBIConnection", slots = c(session = "environment", bigint = "character"))

iskra <- function() new("IskraDriver")

# DBI's generics pass on any argument, and a misspelt one must not be ignored.
refuse_others <- function(...) {
  if (...length() > 0) stop("Iskra has no use for these arguments: ", toString(...names() %||% "unnamed ones"), ".", call. = FALSE)
}

setMethod("dbConnect", "IskraDriver", function(drv, url = Sys.getenv("SPARK_REMOTE"), ..., conf = list(),
                                               bigint = c("integer64", "numeric", "integer", "character"),
                                               ca_file = Sys.getenv("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH")) {
  refuse_others(...)
  bigint <- match.arg(bigint)
  if (length(conf) > 0 && (is.null(names(conf)) || any(lengths(conf) != 1))) stop("`conf` must be a named list of single values.", call. = FALSE)
  conf <- lapply(conf, function(value) if (is.logical(value)) tolower(value) else format(value, scientific = FALSE, digits = 15))
  if (missing(url)) { # those of `iskra submit --remote`
    conf <- utils::modifyList(parse_pairs(gsub("+", " ", Sys.getenv("ISKRA_SESSION_CONF"), fixed = TRUE), "&"), conf)
  }
  new("IskraConnection", session = open_session(parse_url(url, ca_file), conf), bigint = bigint)
})

setMethod("dbDisconnect", "IskraConnection", function(conn, ...) {
  if (dbIsValid(conn)) {
    tryCatch(close_session(conn@session), error = function(e) warning(conditionMessage(e), call. = FALSE))
  } else {
    warning("The connection is closed already.", call. = FALSE)
  }
  invisible(TRUE)
})

setMethod("dbIsValid", "IskraDriver", function(dbObj, ...) TRUE)
setMethod("dbIsValid", "IskraConnection", function(dbObj, ...) dbObj@session$open)

setMethod("dbGetInfo", "IskraDriver", function(dbObj, ...) {
  list(driver.version = utils::packageVersion("iskra"), client.version = utils::packageVersion("iskra"))
})

setMethod("dbGetInfo", "IskraConnection", function(dbObj, ...) {
  about <- dbGetQuery(dbObj, "SELECT version() AS `db.version`, current_database() AS dbname, current_user() AS username")
  c(as.list(about), dbObj@session$server[c("host", "port")])
})

address_of <- function(conn) paste0(conn@session$server$host, ":", conn@session$server$port)

setMethod("show", "IskraConnection", function(object) {
  cat("<IskraConnection> ", address_of(object), if (!dbIsValid(object)) " (closed)", "\n", sep = "")
})

setMethod("dbDataType", "IskraDriver", function(dbObj, obj, ...) sql_type(obj))
setMethod("dbDataType", "IskraConnection", function(dbObj, obj, ...) sql_type(obj))

setMethod("dbQuoteIdentifier", c("IskraConnection", "character"), function(conn, x, ...) SQL(quote_name(x), names = names(x)))
setMethod("dbQuoteIdentifier", c("IskraConnection", "SQL"), function(conn, x, ...) x)
setMethod("dbQuoteIdentifier", c("IskraConnection", "Id"), function(conn, x, ...) SQL(paste(quote_name(x@name), collapse = ".")))

setMethod("dbUnquoteIdentifier", "IskraConnection", function(conn, x, ...) {
  if (is(x, "Id")) return(list(x))
  structure(lapply(as.character(x), function(name) do.call(Id, as.list(name_parts(name)))), names = names(x))
})

setMethod("dbQuoteString", c("IskraConnection", "character"), function(conn, x, ...) SQL(quote_value(x), names = names(x)))
setMethod("dbQuoteString", c("IskraConnection", "SQL"), function(conn, x, ...) x)
setMethod("dbQuoteLiteral", "IskraConnection", function(conn, x, ...) if (is(x, "SQL")) x else SQL(quote_value(x), names = names(x)))

no_transactions <- function(conn, ...) stop("Iskra has no transactions: each statement takes effect when it ends.", call. = FALSE)
setMethod("dbBegin", "IskraConnection", no_transactions)
setMethod("dbCommit", "IskraConnection", no_transactions)
setMethod("dbRollback", "IskraConnection", no_transactions)
