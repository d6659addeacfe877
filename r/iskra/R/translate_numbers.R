# R's operators, casts and mathematics as Spark SQL. What is not a number there is NULL, which is.na knows.

# dbplyr would write 15 digits of a double. A whole one may be an INT, which can be added to a date.
operand <- function(value, code, whole = FALSE) {
  if (is_constant(value) && identical(class(value), "numeric") && length(value) == 1) {
    return(dbplyr::sql(quote_value(if (whole && isTRUE(value == round(value) && abs(value) < 2^31)) as.integer(value) else value)))
  }
  if (inherits(value, "difftime")) return(dbplyr::sql(quote_value(value)))
  is_operation <- is.call(code) && is.name(code[[1]]) && !grepl("^[[:alpha:].(]", as.character(code[[1]]))
  if (is_operation) fill("({value})") else value
}

# Spark has no arithmetic of booleans. The types of columns are not known here, but that of a test is.
countable <- function(x, code) {
  tests <- c(
    "==", "!=", "<", "<=", ">", ">=", "!", "&", "|", "%in%", "%notin%", "xor", "between", "is.na", "is.nan", "is.finite", "is.infinite",
    "as.logical", "grepl", "startsWith", "endsWith", "str_detect", "str_starts", "str_ends", "str_like"
  )
  while (is.call(code) && identical(code[[1]], quote(`(`))) code <- code[[2]]
  if (is.call(code) && deparse(code[[1]])[[1]] %in% tests) fill("INT({x})") else x
}

infix <- function(name, operator = name, whole = TRUE) {
  function(x, y) {
    code <- list(substitute(x), if (!missing(y)) substitute(y))
    values <- if (missing(y)) list(x) else list(x, y)
    if (all(vapply(values, is.numeric, NA))) return(do.call(name, values)) # so that -1 is a constant
    if (name %in% c("+", "-", "*")) values <- Map(countable, values, code[seq_along(values)])
    x <- operand(values[[1]], code[[1]], whole)
    if (missing(y)) fill("{.sql operator}({x})") else fill("{x} {.sql operator} {operand(values[[2]], code[[2]], whole)}")
  }
}

# Spark fails to divide by zero, where R gives an infinity.
divide <- function(x, y) {
  safe <- is_constant(y) && isTRUE(y != 0)
  x <- operand(x, NULL)
  y <- operand(y, NULL)
  if (safe) fill("(DOUBLE({x}) / {y})") else fill("IF(({y}) = 0, NULLIF(SIGN({x}), 0) * DOUBLE('Infinity'), DOUBLE({x}) / ({y}))")
}

logarithm <- function(name, x) fill("IF(({x}) = 0, DOUBLE('-Infinity'), {.sql name}({x}))")

# FLOOR and CEIL give a BIGINT, which not every double fits.
whole_number <- function(name, x) fill("IF(ABS({x}) < 1e18, DOUBLE({.sql name}({x})), {x})")

parallel_extreme <- function(name) {
  function(..., na.rm = FALSE) {
    values <- lapply(list(...), operand, NULL)
    extreme <- if (length(values) == 1) values[[1]] else fill("{.sql name}({values})")
    if (constant(na.rm)) extreme else fill("IF({any_null(values)}, NULL, {extreme})")
  }
}

any_null <- function(values) dbplyr::sql(paste(vapply(values, function(x) fill("({x}) IS NULL"), ""), collapse = " OR "))

number_functions <- list(
  `+` = infix("+"), `-` = infix("-"), `*` = infix("*", whole = FALSE), `/` = divide,
  `==` = infix("==", "="), `!=` = infix("!="), `<` = infix("<"), `<=` = infix("<="), `>` = infix(">"), `>=` = infix(">="),
  xor = function(x, y) fill("(({x}) != ({y}))"),
  `%/%` = function(x, y) whole_number("FLOOR", divide(x, y)),
  `%%` = function(x, y) {
    positive <- is_constant(y) && isTRUE(y > 0)
    y <- operand(y, NULL, whole = TRUE)
    if (positive) fill("PMOD({x}, {y})") else fill("IF(({y}) < 0, -PMOD(-({x}), -({y})), PMOD({x}, NULLIF({y}, 0)))")
  },
  # R's own would turn a column into its name.
  c = function(...) if (all(vapply(list(...), is_constant, NA))) c(...) else stop("`c` takes only values, not columns.", call. = FALSE),
  # As in R, the answer is never missing.
  `%in%` = function(x, table) {
    if (length(table) == 0) return(FALSE)
    if (dbplyr::is.ident(table)) stop("`%in%` cannot look in a whole column; use semi_join.", call. = FALSE)
    if (dbplyr::is.sql(table)) return(fill("COALESCE(({x}) IN ({table}), FALSE)")) # a subquery
    list <- dbplyr::sql(quote_value(table))
    if (anyNA(table)) fill("COALESCE(({x}) IN ({list}), ({x}) IS NULL)") else fill("(({x}) IN ({list}) AND ({x}) IS NOT NULL)")
  },
  `%notin%` = function(x, table) fill("(NOT {number_functions$`%in%`(x, table)})"),

  # R gives NA for text that is no number, and cuts the fraction from text too.
  as.numeric = function(x) fill("TRY_CAST({x} AS DOUBLE)"),
  as.double = function(x) fill("TRY_CAST({x} AS DOUBLE)"),
  as.integer = function(x) fill("COALESCE(TRY_CAST({x} AS INT), TRY_CAST(TRY_CAST(STRING({x}) AS DOUBLE) AS INT))"),
  as.logical = function(x) fill("TRY_CAST({x} AS BOOLEAN)"),
  is.nan = function(x) fill("ISNAN({x})"),
  is.finite = function(x) fill("COALESCE(ABS({x}) < DOUBLE('Infinity'), FALSE)"),
  is.infinite = function(x) fill("(ABS({x}) <=> DOUBLE('Infinity'))"),

  round = function(x, digits = 0) fill("BROUND({x}, {as.integer(constant(digits))})"),
  floor = function(x) whole_number("FLOOR", x),
  ceiling = function(x) whole_number("CEIL", x),
  trunc = function(x) fill("(SIGN({x}) * {whole_number('FLOOR', fill('ABS({x})'))})"),
  sqrt = function(x) fill("NANVL(SQRT({x}), NULL)"),
  log = function(x, base = NULL) if (is.null(base)) logarithm("LN", x) else fill("({logarithm('LN', x)} / LN({base}))"),
  log2 = function(x) logarithm("LOG2", x),
  log10 = function(x) logarithm("LOG10", x),
  pmin = parallel_extreme("LEAST"),
  pmax = parallel_extreme("GREATEST")
)
