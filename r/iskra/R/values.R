# R's values as Spark's, and back. Rows travel as Arrow, and parameters as literals.

# In the C locale, which services often have, R would write each byte beyond ASCII as <xx>.
as_utf8 <- function(x) {
  native <- Encoding(x) == "unknown"
  if (any(native) && (l10n_info()[["UTF-8"]] || Sys.getlocale("LC_CTYPE") %in% c("C", "POSIX"))) Encoding(x)[native] <- "UTF-8"
  x <- enc2utf8(x)
  if (!all(validUTF8(x))) stop("A string is not valid UTF-8; convert it with iconv.", call. = FALSE)
  x
}

# Gives a vector the one class that stands for its type in Spark.
normalise <- function(x) {
  oldClass(x) <- setdiff(oldClass(x), "AsIs")
  if (is.factor(x) || is.character(x)) {
    as_utf8(as.character(x))
  } else if (inherits(x, "POSIXt")) {
    .POSIXct(as.numeric(as.POSIXct(x)), "UTC")
  } else if (inherits(x, "Date")) {
    .Date(floor(as.numeric(x)))
  } else if (inherits(x, "difftime")) {
    .difftime(as.numeric(x, units = "secs"), "secs")
  } else if (inherits(x, "blob")) {
    structure(`attributes<-`(x, NULL), class = "bytes")
  } else if (is.list(x) && !is.data.frame(x) && all(vapply(x, function(value) is.raw(value) || is.null(value), NA))) {
    structure(unname(x), class = "bytes")
  } else {
    x
  }
}

# By the class of a normalised vector: its type in SQL, and its field in Spark Connect's messages.
spark_types <- rbind(
  logical = c(sql = "BOOLEAN", field = "boolean"),
  integer = c("INT", "integer"),
  integer64 = c("BIGINT", "long"),
  numeric = c("DOUBLE", "double"),
  character = c("STRING", "string"),
  bytes = c("BINARY", "binary"),
  Date = c("DATE", "date"),
  POSIXct = c("TIMESTAMP", "timestamp"),
  difftime = c("INTERVAL DAY TO SECOND", "day_time_interval")
)

spark_type <- function(x) {
  kind <- class(x)[[1]]
  if (!kind %in% rownames(spark_types)) stop("Spark SQL has no type for a value of class ", kind, ".", call. = FALSE)
  spark_types[kind, ]
}

sql_type <- function(x) if (is.data.frame(x)) vapply(x, sql_type, "") else spark_type(normalise(x))[["sql"]]

# Rounds, since a double holds most fractions of a second a little too low or high.
microseconds <- function(x) {
  seconds <- as.numeric(unclass(x))
  if (any(is.infinite(seconds))) stop("Spark SQL has no infinite times.", call. = FALSE)
  bit64::as.integer64(floor(seconds)) * 1000000L + as.integer(round((seconds - floor(seconds)) * 1e6))
}

to_literal <- function(x) {
  x <- normalise(x)
  field <- spark_type(x)[["field"]]
  one_of <- function(message, value) encode_fields(message, structure(list(value), names = field))
  if (if (field == "binary") is.null(x[[1]]) else is.na(x) && !(field == "double" && is.nan(x))) {
    return(proto("Literal", null = one_of("DataType", raw())))
  }
  one_of("Literal", switch(field, binary = x[[1]], date = as.integer(x), timestamp = , day_time_interval = microseconds(x), unname(x)))
}

to_arrow <- function(frame) {
  if (!is.data.frame(frame) || ncol(frame) == 0) stop("The value must be a data frame with at least one column.", call. = FALSE)
  columns <- Map(function(x, name) {
    withCallingHandlers(to_array(normalise(x)), error = function(e) stop("Column `", name, "`: ", conditionMessage(e), call. = FALSE))
  }, frame, names(frame))
  # A column may have the name of one of that function's own arguments.
  batch <- do.call(arrow::record_batch, structure(columns, names = seq_along(columns)))
  batch$RenameColumns(as_utf8(names(frame)))
}

to_array <- function(x) {
  if (inherits(x, "bytes")) return(arrow::Array$create(unclass(x), arrow::binary()))
  if (is.list(x)) return(arrow::Array$create(x)) # an array, or a struct
  switch(spark_type(x)[["field"]],
    timestamp = arrow::Array$create(microseconds(x))$cast(arrow::timestamp("us", "UTC")),
    day_time_interval = arrow::Array$create(microseconds(x))$cast(arrow::duration("us")),
    arrow::Array$create(x)
  )
}

read_batch <- function(batch) {
  arrow::RecordBatchStreamReader$create(decode_fields("ArrowBatch", batch)$data)$read_table()
}

to_data_frame <- function(table, bigint) {
  before <- options(arrow.int64_downcast = FALSE, arrow.use_altrep = FALSE)
  on.exit(options(before))
  names <- `Encoding<-`(names(table), "UTF-8")
  columns <- lapply(seq_along(names), function(i) {
    withCallingHandlers(to_vector(table$column(i - 1), bigint), error = function(e) {
      stop("Column `", names[[i]], "` cannot be read in R; cast it to a string. ", conditionMessage(e), call. = FALSE)
    })
  })
  structure(columns, names = names, row.names = .set_row_names(as.integer(table$num_rows)), class = "data.frame")
}

to_vector <- function(column, bigint) {
  seconds <- function() column$cast(arrow::int64())$cast(arrow::float64(), safe = FALSE)$as_vector() / c(1, 1e3, 1e6, 1e9)[[column$type$unit() + 1]]
  switch(column$type$name,
    null = rep(NA, column$length()),
    int64 = switch(bigint, integer64 = identity, numeric = as.numeric, integer = as.integer, character = as.character)(column$as_vector()),
    timestamp = .POSIXct(seconds(), known_zone(column$type$timezone())),
    duration = .difftime(seconds(), "secs"),
    binary = , large_binary = as_bytes(`attributes<-`(column$as_vector(), NULL)),
    list = , map = `attributes<-`(column$as_vector(), NULL),
    column$as_vector()
  )
}

as_bytes <- function(x) if (requireNamespace("blob", quietly = TRUE)) blob::new_blob(x) else x

# R would misread an offset such as +08:00. A TIMESTAMP_NTZ has no zone, and UTC keeps its digits.
known_zone <- local({
  zones <- NULL
  function(zone) {
    zones <<- zones %||% OlsonNames()
    if (zone %in% zones) zone else "UTC"
  }
})
