# What dbplyr needs of a connection. Its own dialect of Spark SQL is the start. This one mends what
# would give other answers than dplyr does, and the files translate_*.R add R's functions.

dbplyr_edition.IskraConnection <- function(con) {
  if (package_version(getNamespaceVersion("dbplyr")) < "2.6.0") stop("Iskra needs dbplyr 2.6.0 or later.", call. = FALSE)
  2L
}

db_connection_describe.IskraConnection <- function(con, ...) paste0("Iskra [", address_of(con), "]")

sql_dialect.IskraConnection <- function(con) {
  dialect <- dbplyr::dialect_spark_sql()
  structure(dialect, class = c("sql_dialect_iskra", class(dialect)))
}

sql_translation.sql_dialect_iskra <- local({
  variant <- NULL
  function(con) {
    if (is.null(variant)) {
      spark <- dbplyr::sql_translation(dbplyr::dialect_spark_sql())
      extend <- function(parent, ...) do.call(dbplyr::sql_translator, c(..., .parent = parent))
      variant <<- dbplyr::sql_variant(
        extend(spark$scalar, number_functions, string_functions, time_functions),
        extend(spark$aggregate, summary_functions(identity), ordered_summaries),
        extend(spark$window, summary_functions(over_window), window_functions)
      )
    }
    variant
  }
})

# Fills in a template of SQL from the caller's variables.
fill <- function(template) dbplyr::sql_glue(template, envir = parent.frame())

# Whether an argument of a translated function is R's own value, rather than SQL.
is_constant <- function(x) !dbplyr::is.sql(x) && !dbplyr::is.ident(x)

constant <- function(x, name = deparse(substitute(x))) {
  if (!is_constant(x) || length(x) != 1) stop("`", name, "` must be a single value, not a column.", call. = FALSE)
  x
}

escape_value <- function(con, x) dbplyr::sql(if (is(x, "SQL")) as.character(x) else quote_value(x))

sql_expr_matches.sql_dialect_iskra <- function(con, x, y, ...) dbplyr::sql_glue2(con, "{x} <=> {y}")

# dbplyr has no generic for numbers or for the keys of an order, so they are mended in each clause
# that it has translated. FROM is left alone, since it may be the user's own SQL.
sql_query_select.sql_dialect_iskra <- function(con, select, from, where = NULL, group_by = NULL, having = NULL,
                                               window = NULL, order_by = NULL, ...) {
  mend <- function(clause) if (length(clause) > 0) dbplyr::sql(vapply(clause, mend_expression, "", USE.NAMES = FALSE))
  dbplyr::sql_query_select(
    dbplyr::dialect_spark_sql(), mend(select), from, where = mend(where), group_by = mend(group_by), having = mend(having),
    window = mend(window), order_by = if (length(order_by) > 0) dbplyr::sql(nulls_last(mend(order_by))), ...
  )
}

nulls_last <- function(keys) ifelse(grepl(" (DESC|NULLS (FIRST|LAST)) *$", keys), keys, sub("( *)$", " NULLS LAST\\1", keys))

mend_expression <- function(text) {
  token <- "(?s)'(?:[^'\\\\]++|\\\\.)*+'|`[^`]*+`|ORDER BY|[\\w.]+|."
  tokens <- regmatches(text, gregexpr(token, text, perl = TRUE))[[1]]
  # To Spark 1.5 is a DECIMAL, whose quotients and means keep few digits.
  decimals <- grepl("^[0-9]+\\.[0-9]+$", tokens)
  tokens[decimals] <- paste0(tokens[decimals], "D")
  # Spark sorts NULL first, and R last.
  depth <- cumsum(tokens == "(") - cumsum(c(FALSE, utils::head(tokens, -1) == ")"))
  for (start in which(tokens == "ORDER BY")) {
    for (i in which(seq_along(tokens) > start & depth == depth[[start]] & tokens %in% c(",", ")", "ROWS", "RANGE"))) {
      last <- max(which(tokens[seq_len(i - 1)] != " "))
      if (!tokens[[last]] %in% c("DESC", "FIRST", "LAST")) tokens[[last]] <- paste(tokens[[last]], "NULLS LAST")
      if (tokens[[i]] != ",") break
    }
  }
  paste(tokens, collapse = "")
}

refuse_unique_indexes <- function(indexes) {
  if (length(indexes) > 0) stop("Iskra has no indexes, so it cannot keep columns unique.", call. = FALSE)
}

db_copy_to.IskraConnection <- function(con, table, values, ..., overwrite = FALSE, types = NULL, temporary = TRUE,
                                       unique_indexes = NULL, indexes = NULL, analyze = TRUE, in_transaction = TRUE) {
  refuse_unique_indexes(unique_indexes)
  table <- dbplyr::as_table_path(table, con)
  save_frame(con, unclass(table), values, types, temporary, overwrite)
  table
}

db_compute.IskraConnection <- function(con, table, sql, ..., overwrite = FALSE, temporary = TRUE,
                                       unique_indexes = list(), indexes = list(), analyze = TRUE, in_transaction = TRUE) {
  refuse_unique_indexes(unique_indexes)
  table <- dbplyr::as_table_path(table, con)
  save_computed(con, unclass(table), sql_relation(as.character(sql)), temporary, overwrite)
  table
}
