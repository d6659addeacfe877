# What dbplyr needs of a connection. Its own dialect of Spark SQL is the start. Where that would give
# other answers than dplyr, clauses.R and the files translate_*.R mend it; those add R's functions too.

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
