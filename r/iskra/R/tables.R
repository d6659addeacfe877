# DBI's tables. A temporary one is a view of the session, whose rows the engine keeps in memory.

table_name <- function(conn, name) {
  quoted <- as.character(dbQuoteIdentifier(conn, name))
  if (length(quoted) != 1) stop("A table has one name.", call. = FALSE)
  quoted
}

table_exists <- function(conn, name) ask_catalog(conn@session, "table_exists", name)[[1]]

is_temporary <- function(conn, name) table_exists(conn, name) && ask_catalog(conn@session, "get_table", name)$isTemporary

check_flags <- function(...) {
  flags <- list(...)
  for (name in names(flags)) {
    if (!isTRUE(flags[[name]]) && !isFALSE(flags[[name]])) stop("`", name, "` must be TRUE or FALSE.", call. = FALSE)
  }
}

check_columns <- function(given, known) {
  unknown <- c(setdiff(given, known), given[duplicated(given)])
  if (length(unknown) > 0) stop("These columns are unknown or repeated: ", toString(unknown), ".", call. = FALSE)
}

# Makes a table of a relation. One that it replaces stays whole if that fails.
save_rows <- function(conn, name, rows, temporary, overwrite) {
  session <- conn@session
  if (temporary) {
    return(run_command(session, create_dataframe_view = proto("CreateDataFrameViewCommand", input = rows, name = name, replace = overwrite)))
  }
  hidden <- is_temporary(conn, name)
  if (hidden && !overwrite) stop("There is a temporary table ", name, " already.", call. = FALSE)
  save_as_table <- 1L
  mode <- c(overwrite = 2L, error_if_exists = 3L)[[if (overwrite) "overwrite" else "error_if_exists"]]
  table <- proto("SaveTable", table_name = name, save_method = save_as_table)
  run_command(session, write_operation = proto("WriteOperation", input = rows, table = table, mode = mode))
  if (hidden) dbExecute(conn, paste("DROP VIEW", name))
}

# A view of the relation itself would compute it again at each use.
save_computed <- function(conn, name, relation, temporary, overwrite) {
  with_kept_rows(conn@session, function(keep) save_rows(conn, name, if (temporary) keep(relation) else relation, temporary, overwrite))
}

# Types are named by the columns that they are for.
save_frame <- function(conn, name, frame, types, temporary, overwrite) {
  if (length(types) > 0 && (!is.character(types) || is.null(names(types)))) stop("Types must be a named character vector.", call. = FALSE)
  check_columns(names(types), names(frame))
  with_local_rows(conn@session, frame, function(rows) {
    if (length(types) > 0) {
      columns <- quote_name(names(frame))
      cast <- match(names(types), names(frame))
      columns[cast] <- sprintf("CAST(%s AS %s) AS %1$s", columns[cast], types)
      save_computed(conn, name, sql_over(paste("SELECT", toString(columns), "FROM iskra_rows"), rows), temporary, overwrite)
    } else {
      save_rows(conn, name, rows, temporary, overwrite)
    }
  })
}

append_frame <- function(conn, name, frame) {
  session <- conn@session
  with_local_rows(session, frame, function(rows) {
    if (!is_temporary(conn, name)) {
      insert <- sprintf("INSERT INTO %s (%s) SELECT * FROM iskra_rows", name, toString(quote_name(names(frame))))
      return(run(session, "arrow_batch", root = sql_over(insert, rows)))
    }
    check_columns(names(frame), dbListFields(conn, SQL(name)))
    # A union alone would widen the types, and match columns by position.
    schema <- run(session, "schema", root = sql_relation(paste("SELECT * FROM", name, "LIMIT 0")))[[1]]
    added <- proto("Relation", to_schema = proto("ToSchema", input = rows, schema = schema))
    save_computed(conn, name, union_all(list(sql_relation(paste("SELECT * FROM", name)), added)), temporary = TRUE, overwrite = TRUE)
  })
}

setMethod("dbWriteTable", c("IskraConnection", "character"), function(conn, name, value, ..., row.names = FALSE, overwrite = FALSE,
                                                                append = FALSE, field.types = NULL, temporary = FALSE) {
  refuse_others(...)
  check_flags(overwrite = overwrite, append = append, temporary = temporary)
  if (append && (overwrite || !is.null(field.types))) stop("`append` goes with neither `overwrite` nor `field.types`.", call. = FALSE)
  name <- table_name(conn, name)
  value <- sqlRownamesToColumn(value, row.names)
  if (append && (if (temporary) is_temporary else table_exists)(conn, name)) {
    append_frame(conn, name, value)
  } else {
    save_frame(conn, name, value, field.types, temporary, overwrite)
  }
  invisible(TRUE)
})

setMethod("dbAppendTable", "IskraConnection", function(conn, name, value, ..., row.names = NULL) {
  refuse_others(...)
  if (!is.null(row.names)) stop("`row.names` must be NULL.", call. = FALSE)
  append_frame(conn, table_name(conn, name), value)
  nrow(value)
})

setMethod("dbCreateTable", "IskraConnection", function(conn, name, fields, ..., row.names = NULL, temporary = FALSE) {
  refuse_others(...)
  check_flags(temporary = temporary)
  if (!is.null(row.names)) stop("`row.names` must be NULL.", call. = FALSE)
  name <- table_name(conn, name)
  if (is.data.frame(fields)) {
    save_frame(conn, name, fields[0, , drop = FALSE], NULL, temporary, overwrite = FALSE)
  } else if (temporary) {
    columns <- sprintf("CAST(NULL AS %s) AS %s", unlist(fields), quote_name(names(fields)))
    save_rows(conn, name, sql_relation(paste("SELECT", toString(columns), "LIMIT 0")), temporary, overwrite = FALSE)
  } else {
    dbExecute(conn, sprintf("CREATE TABLE %s (%s)", name, toString(paste(quote_name(names(fields)), unlist(fields)))))
  }
  invisible(TRUE)
})

setMethod("dbRemoveTable", c("IskraConnection", "character"), function(conn, name, ..., temporary = FALSE, fail_if_missing = TRUE) {
  refuse_others(...)
  name <- table_name(conn, name)
  if ((if (temporary) is_temporary else table_exists)(conn, name)) {
    table <- ask_catalog(conn@session, "get_table", name)
    dbExecute(conn, paste("DROP", if (table$isTemporary || table$tableType == "VIEW") "VIEW" else "TABLE", name))
  } else if (fail_if_missing) {
    stop("There is no ", if (temporary) "temporary ", "table ", name, ".", call. = FALSE)
  }
  invisible(TRUE)
})

setMethod("dbExistsTable", c("IskraConnection", "character"), function(conn, name, ...) table_exists(conn, table_name(conn, name)))

setMethod("dbListTables", "IskraConnection", function(conn, ...) unique(dbGetQuery(conn, "SHOW TABLES")$tableName))
