# Mends the clauses that dbplyr has translated, for what none of its generics can change.

# FROM is left alone, since it may be the user's own SQL.
sql_query_select.sql_dialect_iskra <- function(con, select, from, where = NULL, group_by = NULL, having = NULL,
                                               window = NULL, order_by = NULL, ...) {
  delayedAssign("logicals", logical_columns(con, from))
  mend <- function(clause) {
    mended <- lapply(tokenise(clause), function(tokens) tokens |> as_doubles() |> count_logicals(logicals) |> window_nulls_last())
    if (length(clause) > 0) dbplyr::sql(vapply(mended, paste, "", collapse = "", USE.NAMES = FALSE))
  }
  dbplyr::sql_query_select(
    dbplyr::dialect_spark_sql(), mend(select), from, where = mend(where), group_by = mend(group_by), having = mend(having),
    window = mend(window), order_by = if (length(order_by) > 0) dbplyr::sql(nulls_last(mend(order_by))), ...
  )
}

tokenise <- function(texts) {
  texts <- as.character(texts)
  regmatches(texts, gregexpr("(?s)'(?:[^'\\\\]++|\\\\.)*+'|(?:`[^`]*+`)++|ORDER BY|[\\w.]+|.", texts, perl = TRUE))
}

# To Spark 1.5 is a DECIMAL, whose quotients and means keep few digits.
as_doubles <- function(tokens) sub("^([0-9]+\\.[0-9]+)$", "\\1D", tokens)

# Spark adds no booleans. The engine is asked for those columns only if a bare one is summed.
count_logicals <- function(tokens, logicals) {
  for (i in which(tokens == "SUM") + 2) {
    if (identical(tokens[c(i - 1, i + 1)], c("(", ")")) && tokens[[i]] %in% logicals) tokens[[i]] <- sprintf("INT(%s)", tokens[[i]])
  }
  tokens
}

# Finds none if FROM cannot stand alone, as when it names a part of WITH. The engine then refuses such a sum.
logical_columns <- function(con, from) {
  columns <- tryCatch(dbGetQuery(con, paste("DESCRIBE QUERY SELECT * FROM", from)), error = function(e) NULL)
  quote_name(as.character(columns$col_name[columns$data_type == "boolean"]))
}

# Spark sorts NULL first, and R last.
nulls_last <- function(keys) ifelse(grepl(" (DESC|NULLS (FIRST|LAST))$", keys), keys, paste(keys, "NULLS LAST"))

window_nulls_last <- function(tokens) {
  depth <- cumsum(tokens == "(") - cumsum(c(FALSE, utils::head(tokens, -1) == ")"))
  for (start in which(tokens == "ORDER BY")) {
    for (end in which(seq_along(tokens) > start & depth == depth[[start]] & tokens %in% c(",", ")", "ROWS", "RANGE"))) {
      last <- max(grep("\\S", tokens[seq_len(end - 1)]))
      if (!toupper(tokens[[last]]) %in% c("DESC", "FIRST", "LAST")) tokens[[last]] <- paste(tokens[[last]], "NULLS LAST")
      if (tokens[[end]] != ",") break
    }
  }
  tokens
}
