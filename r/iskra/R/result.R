# DBI's results. A query's rows are computed as they are fetched, and clearing it cancels the rest.

setClass("IskraResult", contains = "DBIResult", slots = c(conn = "IskraConnection", statement = "character", state = "environment"))

send <- function(conn, statement, params, is_query) {
  if (!is.character(statement) || length(statement) != 1 || is.na(statement)) stop("The statement must be one string.", call. = FALSE)
  res <- new("IskraResult", conn = conn, statement = as.character(statement), state = list2env(list(valid = TRUE, is_query = is_query)))
  if (!is.null(params)) return(dbBind(res, params))
  tryCatch(start_runs(res, list(sql_relation(statement))), iskra_error = function(e) {
    # Nothing has run, and dbBind may be called next.
    if (!identical(e$condition, "UNBOUND_SQL_PARAMETER")) stop(e)
  })
  res
}

setMethod("dbSendQuery", "IskraConnection", function(conn, statement, ..., params = NULL, immediate = NULL) {
  send(conn, statement, params, is_query = TRUE)
})

setMethod("dbSendStatement", c("IskraConnection", "character"), function(conn, statement, ..., params = NULL, immediate = NULL) {
  send(conn, statement, params, is_query = FALSE)
})

setMethod("dbBind", "IskraResult", function(res, params, ...) {
  state <- state_of(res)
  params <- as.list(params)
  if (length(unique(lengths(params))) != 1) stop("`params` must be a list of vectors of one length.", call. = FALSE)
  if (!any(nzchar(names(params)))) names(params) <- NULL
  if (!all(nzchar(names(params)))) stop("Give names to all of `params`, for :name, or to none, for ?.", call. = FALSE)
  relation <- function(i, text = res@statement) sql_relation(text, lapply(params, function(values) values[i]))
  relations <- lapply(seq_along(params[[1]]), relation)
  if (length(relations) == 0 && state$is_query) { # which still has columns
    relations <- list(relation(NA_integer_, paste0("SELECT * FROM (", res@statement, "\n) LIMIT 0")))
  }
  start_runs(res, relations)
  invisible(res)
})

# The result is the rows of each relation in turn. This waits for the first of them, or for all of a statement's.
start_runs <- function(res, relations) {
  state <- res@state
  end_run(state)
  list2env(list(waiting = relations, held = list(), held_rows = 0, fetched = 0), state)
  read_until(res, if (state$is_query) 1 else Inf)
}

end_run <- function(state) {
  if (!is.null(state$run)) state$run$close()
  state$run <- NULL
}

# A failure stays with the result, so that a later fetch cannot take it for the end.
read_until <- function(res, rows) {
  state <- res@state
  state$failure <- simpleError("The statement was interrupted.")
  withCallingHandlers(error = function(e) state$failure <- e, {
    while (state$held_rows < rows && (!is.null(state$run) || length(state$waiting) > 0)) {
      if (is.null(state$run)) {
        state$run <- execute(res@conn@session, root = state$waiting[[1]])
        state$waiting <- state$waiting[-1]
      }
      batch <- state$run$read("arrow_batch")
      if (is.null(batch)) {
        end_run(state)
      } else if (state$is_query) {
        table <- read_batch(batch)
        state$held[[length(state$held) + 1]] <- table
        state$held_rows <- state$held_rows + table$num_rows
      }
    }
  })
  state$failure <- NULL
}

state_of <- function(res) if (res@state$valid) res@state else stop("The result has been cleared.", call. = FALSE)

sound_state_of <- function(res) if (is.null(state_of(res)$failure)) res@state else stop(res@state$failure)

setMethod("dbFetch", "IskraResult", function(res, n = -1, ...) {
  state <- sound_state_of(res)
  if (length(n) == 1 && (is.na(n) || n == -1)) n <- Inf
  if (!is.numeric(n) || length(n) != 1 || n < 0 || n != floor(n)) stop("`n` must be a whole number, -1 or Inf.", call. = FALSE)
  if (!state$is_query) {
    warning("A statement has no rows to fetch; use dbSendQuery or dbGetQuery.", call. = FALSE)
    return(data.frame())
  }
  read_until(res, n + 1) # one more tells whether it has completed
  # Runs may differ in which columns can be NULL.
  alike <- all(vapply(state$held, function(part) part$schema == state$held[[1]]$schema, NA))
  table <- do.call(arrow::concat_tables, c(state$held, unify_schemas = !alike))
  n <- min(n, state$held_rows)
  frame <- to_data_frame(table$Slice(0, n), res@conn@bigint)
  list2env(list(held = list(table$Slice(n)), held_rows = state$held_rows - n, fetched = state$fetched + n), state)
  frame
})

setMethod("dbClearResult", "IskraResult", function(res, ...) {
  if (!dbIsValid(res)) warning("The result has been cleared already.", call. = FALSE)
  end_run(res@state)
  list2env(list(valid = FALSE, held = NULL, waiting = NULL), res@state)
  invisible(TRUE)
})

setMethod("dbColumnInfo", "IskraResult", function(res, ...) {
  held <- sound_state_of(res)$held
  columns <- if (length(held) > 0) to_data_frame(held[[1]]$Slice(0, 0), res@conn@bigint) else data.frame()
  data.frame(name = names(columns), type = vapply(columns, function(x) class(x)[[1]], "", USE.NAMES = FALSE))
})

setMethod("dbIsValid", "IskraResult", function(dbObj, ...) dbObj@state$valid)
setMethod("dbHasCompleted", "IskraResult", function(res, ...) is.null(state_of(res)$failure) && res@state$held_rows == 0)
setMethod("dbGetRowCount", "IskraResult", function(res, ...) state_of(res)$fetched)
setMethod("dbGetStatement", "IskraResult", function(res, ...) {
  state_of(res)
  res@statement
})

# Spark SQL does not count the rows that a statement changes.
setMethod("dbGetRowsAffected", "IskraResult", function(res, ...) if (sound_state_of(res)$is_query) 0L else NA_integer_)
