# R's summaries as Spark SQL, for summarise and, over a window, for mutate and filter.
# As everywhere in dbplyr, missing values are left out.

over_window <- function(call) {
  frame <- dbplyr::win_current_frame()
  dbplyr::win_over(call, dbplyr::win_current_group(), if (!is.null(frame)) dbplyr::win_current_order(), frame)
}

# Each function passes its calls of aggregates through over.
summary_functions <- function(over) {
  of_one <- function(template, if_none = NULL) {
    function(x, na.rm = FALSE) {
      dbplyr::sql_check_na_rm(na.rm)
      call <- over(fill(template))
      if (is.null(if_none)) call else fill("COALESCE({call}, {if_none})")
    }
  }
  list(
    sum = function(x, na.rm = FALSE) of_one("SUM({x})", if_none = 0L)(countable(x, substitute(x)), na.rm),
    mean = of_one("AVG(DOUBLE({x}))"),
    sd = of_one("STDDEV_SAMP({x})"),
    any = of_one("BOOL_OR({x})", if_none = FALSE),
    all = of_one("BOOL_AND({x})", if_none = TRUE),
    cor = function(x, y) over(fill("CORR({x}, {y})")),
    cov = function(x, y) over(fill("COVAR_SAMP({x}, {y})")),
    weighted.mean = function(x, w, na.rm = FALSE) {
      dbplyr::sql_check_na_rm(na.rm)
      divide(over(fill("SUM(DOUBLE({x}) * ({w}))")), over(fill("SUM(IF(({x}) IS NULL, NULL, {w}))")))
    },
    str_flatten = function(string, collapse = "", na.rm = FALSE) {
      fill("ARRAY_JOIN({of_one('COLLECT_LIST({x})')(string, na.rm)}, {collapse})")
    },
    # A struct is never NULL, so a missing value counts, as it does in dplyr.
    n_distinct = function(..., na.rm = FALSE) {
      values <- list(...)
      row <- if (constant(na.rm)) fill("IF({any_null(values)}, NULL, STRUCT({values}))") else fill("STRUCT({values})")
      if (identical(over, identity)) fill("COUNT(DISTINCT {row})") else fill("SIZE({over(fill('COLLECT_SET({row})'))})")
    }
  )
}

# Rows have no order in a group, so these need one.
order_of_summary <- function(order_by) {
  if (is.null(order_by)) stop("In summarise, give `order_by`: the rows of a group have no order.", call. = FALSE)
  list(key = dbplyr::sql(sub(" DESC$", "", order_by)), descending = endsWith(order_by, " DESC"))
}

end_of_group <- function(last) {
  function(x, order_by = NULL, na_rm = FALSE) {
    order <- order_of_summary(order_by)
    # Missing keys are last in both directions.
    key <- fill("STRUCT(({order$key}) IS {.sql if (order$descending) 'NOT NULL' else 'NULL'}, {order$key})")
    if (constant(na_rm)) key <- fill("IF(({x}) IS NULL, NULL, {key})")
    fill("{.sql if (xor(last, order$descending)) 'MAX_BY' else 'MIN_BY'}({x}, {key})")
  }
}

ordered_summaries <- list(
  first = end_of_group(last = FALSE),
  last = end_of_group(last = TRUE)
)

# Over all of a group, where Spark's default frame would end at the current row.
nth_of_window <- function(x, n, order_by, na_rm) {
  n <- as.integer(constant(n))
  call <- if (n == -1) fill("LAST_VALUE({x})") else if (n > 0) fill("NTH_VALUE({x}, {n})") else stop("`n` must be positive, or -1.", call. = FALSE)
  if (constant(na_rm)) call <- fill("{call} IGNORE NULLS")
  dbplyr::win_over(call, dbplyr::win_current_group(), order_by %||% dbplyr::win_current_order(), dbplyr::win_current_frame() %||% c(-Inf, Inf))
}

cumulative <- function(template) {
  function(x, order = NULL) {
    x <- countable(x, substitute(x))
    dbplyr::win_over(fill(template), dbplyr::win_current_group(), order %||% dbplyr::win_current_order(), c(-Inf, 0))
  }
}

window_functions <- list(
  first = function(x, order_by = NULL, na_rm = FALSE) nth_of_window(x, 1, order_by, na_rm),
  last = function(x, order_by = NULL, na_rm = FALSE) nth_of_window(x, -1, order_by, na_rm),
  nth = function(x, n, order_by = NULL, na_rm = FALSE) nth_of_window(x, n, order_by, na_rm),
  cumsum = cumulative("SUM({x})"),
  cummean = cumulative("AVG(DOUBLE({x}))"),
  cumany = cumulative("BOOL_OR(BOOLEAN({x}))"),
  cumall = cumulative("BOOL_AND(BOOLEAN({x}))")
)
