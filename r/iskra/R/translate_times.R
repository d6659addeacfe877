# The dates and times of R and lubridate as Spark SQL. A timestamp's parts are those in the session's time zone.

time_part <- function(name) function(x) fill("{.sql name}({x})")

period <- function(unit) function(x = 1L) fill("(INTERVAL '1' {.sql unit} * ({x}))")

# A date plus INTERVAL DAY is a date only while the interval's type has no hours, which multiplying would add.
whole_days <- function(each) function(x = 1L) fill("CAST(INT({x}) * {each} AS INTERVAL DAY)")

to_date <- function(x) if (is_constant(x)) as.Date(x) else fill("CAST({x} AS DATE)")

to_timestamp <- function(x, tz = NULL) {
  if (is.null(tz)) return(fill("CAST({x} AS TIMESTAMP)"))
  if (!is_constant(x)) stop("`tz` is not supported for a column; the session's time zone applies.", call. = FALSE)
  as.POSIXct(x, tz = tz)
}

# From 1 on the day week_start, for which Monday is 1.
day_of_week <- function(x, week_start) fill("(PMOD(WEEKDAY({x}) + 1 - {as.integer(constant(week_start))}, 7) + 1)")

# The letters of strftime, as Java's.
time_letters <- c(
  Y = "yyyy", y = "yy", m = "MM", d = "dd", j = "DDD", H = "HH", I = "hh", M = "mm", S = "ss", p = "a",
  a = "EEE", A = "EEEE", b = "MMM", B = "MMMM", F = "yyyy-MM-dd", T = "HH:mm:ss"
)

java_time_format <- function(format) {
  parts <- regmatches(format, gregexpr("%.?|[^%]+", constant(format)))[[1]]
  java <- ifelse(startsWith(parts, "%"), time_letters[substring(parts, 2)], sprintf("'%s'", gsub("'", "''", parts)))
  if (anyNA(java)) stop("The format ", toString(parts[is.na(java)]), " is not supported.", call. = FALSE)
  paste(java, collapse = "")
}

format_time <- function(x, format) fill("DATE_FORMAT({x}, {java_time_format(format)})")

time_functions <- list(
  as.Date = to_date, as_date = to_date, as.POSIXct = to_timestamp, as_datetime = to_timestamp,
  Sys.Date = function() fill("CURRENT_DATE()"),
  Sys.time = function() fill("CURRENT_TIMESTAMP()"),
  make_date = function(year = 1970L, month = 1L, day = 1L) fill("MAKE_DATE({position(year)}, {position(month)}, {position(day)})"),
  format = format_time, strftime = format_time,

  year = time_part("YEAR"), quarter = time_part("QUARTER"), isoweek = time_part("WEEKOFYEAR"),
  day = time_part("DAY"), mday = time_part("DAY"), yday = time_part("DAYOFYEAR"),
  hour = time_part("HOUR"), minute = time_part("MINUTE"),
  second = function(x) fill("DOUBLE(EXTRACT(SECOND FROM {x}))"),
  week = function(x) fill("INT((DAYOFYEAR({x}) + 6) DIV 7)"),
  isoyear = function(x) fill("EXTRACT(YEAROFWEEK FROM {x})"),
  month = function(x, label = FALSE, abbr = TRUE) if (constant(label)) format_time(x, if (constant(abbr)) "%b" else "%B") else fill("MONTH({x})"),
  wday = function(x, label = FALSE, abbr = TRUE, week_start = getOption("lubridate.week.start", 7)) {
    if (constant(label)) format_time(x, if (constant(abbr)) "%a" else "%A") else day_of_week(x, week_start)
  },
  weekdays = function(x, abbreviate = FALSE) format_time(x, if (constant(abbreviate)) "%a" else "%A"),
  floor_date = function(x, unit = "second", week_start = getOption("lubridate.week.start", 7)) {
    unit <- match.arg(sub("s$", "", constant(unit)), c("second", "minute", "hour", "day", "week", "month", "quarter", "year"))
    if (unit == "week") fill("TIMESTAMP(DATE_SUB(DATE({x}), {day_of_week(x, week_start)} - 1))") else fill("DATE_TRUNC({unit}, {x})")
  },

  seconds = period("SECOND"), minutes = period("MINUTE"), hours = period("HOUR"), days = whole_days(1L), weeks = whole_days(7L),
  months = period("MONTH"), years = period("YEAR"),
  add_days = function(x, n) fill("DATE_ADD({x}, {position(n)})"),
  difftime = function(time1, time2, units) {
    if (missing(units)) stop("`units` must be given, since R would choose them by the values.", call. = FALSE)
    seconds <- c(secs = 1, mins = 60, hours = 3600, days = 86400, weeks = 604800)
    microseconds <- operand(1e6 * seconds[[match.arg(constant(units), names(seconds))]], NULL)
    # R takes a date for midnight in UTC, so that every day between two has 24 hours.
    instant <- function(x) fill("IF(TYPEOF({x}) = 'date', UNIX_DATE(DATE({x})) * 86400000000, UNIX_MICROS(TIMESTAMP({x})))")
    fill("(({instant(time1)} - {instant(time2)}) / {microseconds})")
  }
)
