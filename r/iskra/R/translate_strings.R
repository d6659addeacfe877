# The string functions of R and stringr as Spark SQL, whose regular expressions are Java's.

# As R prints a value: TRUE rather than true, and 1 rather than 1.0. The engine decides the CASE before it reads a row.
as_text <- function(x) {
  if (is_constant(x)) return(as.character(x))
  fill("CASE TYPEOF({x}) WHEN 'boolean' THEN UPPER(STRING({x})) WHEN 'double' THEN REGEXP_REPLACE(STRING({x}), '[.]0$', '') ELSE STRING({x}) END")
}

join_text <- function(values, sep, collapse, missing) {
  if (!is.null(collapse)) stop("`collapse` is not supported; use str_flatten in summarise.", call. = FALSE)
  texts <- lapply(values, function(x) if (is.null(missing) || is_constant(x) && !is.na(x)) as_text(x) else fill("COALESCE({as_text(x)}, {missing})"))
  if (constant(sep) != "") texts <- utils::head(c(rbind(texts, list(sep))), -1)
  fill("CONCAT({texts})")
}

# Returns a pattern for Java, which lacks [:alpha:] and keeps \w to ASCII unless it is told otherwise.
java_pattern <- function(pattern, fixed = FALSE, ignore_case = FALSE) {
  if (inherits(pattern, "java_pattern")) return(pattern)
  if (inherits(pattern, "stringr_pattern")) {
    if (!inherits(pattern, c("stringr_fixed", "stringr_regex"))) stop("Only fixed and regex patterns are supported.", call. = FALSE)
    return(java_pattern(as.vector(pattern), inherits(pattern, "stringr_fixed"), isTRUE(attr(pattern, "options")$case_insensitive)))
  }
  flags <- if (constant(ignore_case)) "(?iu)" else ""
  special <- "([\\\\^$.|?*+()\\[\\]{}])"
  if (!is_constant(pattern)) {
    escaped <- "\\\\$1"
    if (constant(fixed)) pattern <- fill("REGEXP_REPLACE({pattern}, {special}, {escaped})")
    pattern <- fill("CONCAT({flags}, {pattern})")
  } else if (constant(fixed)) {
    pattern <- paste0(flags, gsub(special, "\\\\\\1", constant(pattern), perl = TRUE))
  } else {
    pattern <- gsub("[:xdigit:]", "\\p{XDigit}", constant(pattern), fixed = TRUE)
    pattern <- gsub("\\[:(\\w)(\\w+):\\]", "\\\\p{\\U\\1\\E\\2}", pattern, perl = TRUE)
    pattern <- paste0(if (grepl("\\\\[bBdDpsSwW]", pattern)) "(?U)", flags, pattern)
  }
  structure(pattern, class = c("java_pattern", class(pattern)), fixed = fixed)
}

pattern_text <- function(pattern, ...) {
  pattern <- java_pattern(pattern, ...)
  if (is_constant(pattern)) as.vector(pattern) else dbplyr::sql(as.vector(pattern))
}

# Cuts a pattern or a replacement into characters, each with any backslash before it.
pieces <- function(text) regmatches(text, gregexpr("(?s)\\\\?.", text, perl = TRUE))[[1]]

# Returns the number of the group that each piece refers to, or NA.
group_of <- function(pieces) match(pieces, paste0("\\", 0:9)) - 1L

java_replacement <- function(text, literal, shift) {
  parts <- if (literal) strsplit(text, "")[[1]] else pieces(text)
  groups <- group_of(parts)
  # A digit must not be taken for more of the number before it.
  special <- grepl("^[0-9$\\\\]$", parts)
  paste(ifelse(is.na(groups), paste0(ifelse(special, "\\", ""), parts), paste0("$", groups + shift)), collapse = "")
}

# Spark replaces every match. To replace only the first, the pattern gets two groups in front of its own.
replace_matches <- function(x, pattern, replacement, all) {
  pattern <- java_pattern(pattern)
  replacement <- java_replacement(constant(replacement), attr(pattern, "fixed"), if (all) 0L else 2L)
  pattern <- pattern_text(pattern)
  if (!all) {
    parts <- pieces(constant(pattern))
    parts <- ifelse(is.na(group_of(parts)), parts, paste0("\\", group_of(parts) + 2L))
    pattern <- paste0("\\A((?s:.*?))(", paste(parts, collapse = ""), ")")
    replacement <- paste0("$1", replacement)
  }
  fill("REGEXP_REPLACE({x}, {pattern}, {replacement})")
}

base_replace <- function(all) {
  function(pattern, replacement, x, ignore.case = FALSE, perl = FALSE, fixed = FALSE) {
    if (constant(perl) && grepl("\\\\[ULE]", constant(replacement))) stop("A replacement cannot change case.", call. = FALSE)
    replace_matches(x, java_pattern(pattern, fixed, ignore.case), replacement, all)
  }
}

matches <- function(x, pattern, negate, before = "", after = "") {
  pattern <- pattern_text(pattern)
  if (nzchar(paste0(before, after))) pattern <- fill("CONCAT({before}, '(?:', {pattern}, ')', {after})")
  if (constant(negate)) fill("(NOT RLIKE({x}, {pattern}))") else fill("RLIKE({x}, {pattern})")
}

any_space <- "(?U:\\s)"

trim <- function(x, side, space) {
  pattern <- c(left = paste0("\\A", space, "+"), right = paste0(space, "+\\z"))
  side <- match.arg(constant(side), c("both", "left", "right"))
  fill("REGEXP_REPLACE({x}, {if (side == 'both') paste(pattern, collapse = '|') else pattern[[side]]}, '')")
}

# Both ends are included, and count from 1.
slice_text <- function(x, start, end) fill("SUBSTRING({x}, GREATEST({start}, 1), ({end}) - IF(({start}) < 1, 1, {start}) + 1)")

position <- function(i) if (is_constant(i)) as.integer(i) else fill("INT({i})")

string_functions <- list(
  as.character = function(x) fill("{as_text(x)}"),
  paste = function(..., sep = " ", collapse = NULL) join_text(list(...), sep, collapse, "NA"),
  paste0 = function(..., collapse = NULL) join_text(list(...), "", collapse, "NA"),
  str_c = function(..., sep = "", collapse = NULL) join_text(list(...), sep, collapse, NULL),
  str_dup = function(string, times) fill("REPEAT({string}, {position(times)})"),
  strrep = function(x, times) fill("REPEAT({x}, {position(times)})"),
  str_replace_na = function(string, replacement = "NA") fill("COALESCE({as_text(string)}, {replacement})"),

  substr = function(x, start, stop) slice_text(x, position(start), position(stop)),
  substring = function(text, first, last = 1000000L) slice_text(text, position(first), position(last)),
  str_sub = function(string, start = 1L, end = -1L) {
    from_end <- function(i) if (is_constant(i) && isTRUE(i >= 0)) i else fill("IF({i} < 0, LENGTH({string}) + 1 + {i}, {i})")
    slice_text(string, from_end(position(start)), from_end(position(end)))
  },
  str_pad = function(string, width, side = "left", pad = " ") {
    name <- c(left = "LPAD", right = "RPAD")[[match.arg(constant(side), c("left", "right"))]]
    fill("IF(LENGTH({string}) >= {position(width)}, {string}, {.sql name}({string}, {position(width)}, {pad}))")
  },
  trimws = function(x, which = "both") trim(x, which, "[ \t\r\n]"),
  str_trim = function(string, side = "both") trim(string, side, any_space),
  str_squish = function(string) fill("TRIM({replace_matches(string, paste0(any_space, '+'), ' ', all = TRUE)})"),
  chartr = function(old, new, x) {
    if (grepl(".-.", constant(old)) || grepl(".-.", constant(new))) stop("Ranges are not supported; list the characters.", call. = FALSE)
    fill("TRANSLATE({x}, {old}, {new})")
  },

  fixed = function(pattern, ignore_case = FALSE) java_pattern(pattern, TRUE, ignore_case),
  regex = function(pattern, ignore_case = FALSE) java_pattern(pattern, FALSE, ignore_case),
  startsWith = function(x, prefix) fill("STARTSWITH({x}, {prefix})"),
  endsWith = function(x, suffix) fill("ENDSWITH({x}, {suffix})"),
  grepl = function(pattern, x, ignore.case = FALSE, perl = FALSE, fixed = FALSE) {
    fill("COALESCE(RLIKE({x}, {pattern_text(pattern, fixed, ignore.case)}), FALSE)")
  },
  str_detect = function(string, pattern, negate = FALSE) matches(string, pattern, negate),
  str_starts = function(string, pattern, negate = FALSE) matches(string, pattern, negate, before = "\\A"),
  str_ends = function(string, pattern, negate = FALSE) matches(string, pattern, negate, after = "$"),
  str_count = function(string, pattern) fill("REGEXP_COUNT({string}, {pattern_text(pattern)})"),
  str_extract = function(string, pattern, group = 0L) {
    pattern <- pattern_text(pattern)
    fill("IF(RLIKE({string}, {pattern}), REGEXP_EXTRACT({string}, {pattern}, {position(group)}), NULL)")
  },
  sub = base_replace(all = FALSE),
  gsub = base_replace(all = TRUE),
  str_replace = function(string, pattern, replacement) replace_matches(string, pattern, replacement, all = FALSE),
  str_replace_all = function(string, pattern, replacement) replace_matches(string, pattern, replacement, all = TRUE),
  str_remove = function(string, pattern) replace_matches(string, pattern, "", all = FALSE),
  str_remove_all = function(string, pattern) replace_matches(string, pattern, "", all = TRUE)
)
