# Names and values as Spark SQL's text.

quote_name <- function(x) {
  if (anyNA(x)) stop("A name cannot be NA.", call. = FALSE)
  sprintf("`%s`", gsub("`", "``", as_utf8(x), fixed = TRUE))
}

# Returns the parts of a name such as db.`a b`.
name_parts <- function(text) {
  part <- "`(?:[^`]|``)*`|[^`.]+"
  if (!grepl(sprintf("^(?:%s)(?:\\.(?:%s))*$", part, part), text, perl = TRUE)) stop("Cannot read the name ", text, ".", call. = FALSE)
  parts <- regmatches(text, gregexpr(part, text, perl = TRUE))[[1]]
  gsub("``", "`", sub("(?s)^`(.*)`$", "\\1", parts, perl = TRUE), fixed = TRUE)
}

# Spark would replace ${name} even in a string.
quote_string <- function(x) sprintf("'%s'", gsub("([\\\\']|(?<=\\$)\\{)", "\\\\\\1", x, perl = TRUE))

quote_double <- function(x) {
  short <- sprintf("%.15g", x)
  digits <- ifelse(suppressWarnings(as.numeric(short)) == x, short, sprintf("%.17g", x))
  ifelse(is.finite(x), paste0(digits, "D"), sprintf("DOUBLE('%s')", sub("Inf", "Infinity", short)))
}

quote_date <- function(x) {
  parts <- as.POSIXlt(x) # since format does not pad a year
  sprintf("%04d-%02d-%02d", parts$year + 1900L, parts$mon + 1L, parts$mday)
}

quote_timestamp <- function(x) {
  whole <- .POSIXct(floor(as.numeric(x) + 5e-7), "UTC")
  fraction <- as.integer(microseconds(x) - microseconds(whole))
  sprintf("TIMESTAMP '%s %s.%06dZ'", quote_date(whole), format(whole, "%H:%M:%S"), fraction)
}

quote_value <- function(x) {
  x <- normalise(x)
  field <- spark_type(x)[["field"]]
  text <- switch(field,
    string = quote_string(x),
    double = quote_double(x),
    long = sprintf("%sL", as.character(x)),
    date = sprintf("DATE '%s'", quote_date(x)),
    timestamp = quote_timestamp(x),
    day_time_interval = sprintf("INTERVAL '%.6f' SECOND", as.numeric(x)),
    binary = sprintf("X'%s'", vapply(x, paste, "", collapse = "")),
    as.character(x)
  )
  missing <- switch(field, binary = vapply(x, is.null, NA), double = is.na(x) & !is.nan(x), is.na(x))
  replace(as.character(text), missing, "NULL")
}
