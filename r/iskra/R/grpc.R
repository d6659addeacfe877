# Calls of gRPC, on libcurl's HTTP/2. Each has a connection of its own, and closing that cancels it.

# Reads sc://HOST:PORT/;KEY=VALUE;... as PySpark does. Messages leave it out, since it may hold the token.
parse_url <- function(url, ca_file) {
  if (identical(url, "")) {
    stop("There is no server to connect to: give the URL that `iskra server` prints, or run the program with `iskra submit`.", call. = FALSE)
  }
  parts <- regmatches(url, regexec("^sc://(\\[[^]/]+\\]|[^:/;@]+)(?::([0-9]+))?(?:/((?:;[^;=]+=[^;]*)*);?)?$", url, perl = TRUE))[[1]]
  if (length(parts) == 0) stop("The URL must be like sc://HOST:PORT/;token=TOKEN.", call. = FALSE)
  parameters <- parse_pairs(sub("^;", "", parts[[4]]), ";")
  token <- parameters[["token"]] %||% Sys.getenv("SPARK_CONNECT_AUTHENTICATE_TOKEN")
  headers <- parameters[setdiff(names(parameters), c("token", "use_ssl", "user_id", "user_agent", "session_id"))]
  if (nzchar(token)) headers[["authorization"]] <- paste("Bearer", token)
  if (any(grepl("[[:cntrl:]]", c(names(headers), unlist(headers))))) stop("The URL or the token has a control character.", call. = FALSE)
  loopback <- parts[[2]] %in% c("localhost", "127.0.0.1", "[::1]")
  list(
    host = parts[[2]], port = if (nzchar(parts[[3]])) as.integer(parts[[3]]) else 15002L,
    secure = identical(tolower(parameters[["use_ssl"]]), "true") || !loopback && !is.null(headers[["authorization"]]),
    loopback = loopback, ca_file = ca_file, headers = headers,
    user_id = parameters[["user_id"]], session_id = parameters[["session_id"]]
  )
}

# Reads KEY=VALUE pairs that are percent-encoded, as a list.
parse_pairs <- function(text, separator) {
  pairs <- strsplit(text, separator, fixed = TRUE)[[1]]
  structure(as.list(unescape(sub("^[^=]*=", "", pairs))), names = unescape(sub("=.*", "", pairs)))
}

unescape <- function(text) `Encoding<-`(curl::curl_unescape(text), "UTF-8")

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x

# Starts a call, which must be closed. Its `read` returns the next message, or NULL after the last.
start_call <- function(server, method, request) {
  prior_knowledge <- 5L # that the server speaks HTTP/2
  handle <- curl::new_handle(
    http_version = prior_knowledge, followlocation = FALSE, forbid_reuse = TRUE, low_speed_time = 0L, tcp_keepalive = TRUE,
    postfields = c(as.raw(0), writeBin(length(request), raw(), endian = "big"), request)
  )
  curl::handle_setheaders(handle, .list = c(list("content-type" = "application/grpc", te = "trailers"), server$headers))
  if (nzchar(server$ca_file)) curl::handle_setopt(handle, cainfo = path.expand(server$ca_file))
  if (server$loopback || !server$secure) curl::handle_setopt(handle, noproxy = "*") # or one could read the token

  address <- sprintf("%s://%s:%d", if (server$secure) "https" else "http", server$host, server$port)
  stream <- curl::curl(paste0(address, "/spark.connect.SparkConnectService/", method), handle = handle)
  is_open <- TRUE
  close_call <- function() {
    if (is_open) close(stream)
    is_open <<- FALSE
  }
  # Leaving by an error or an interrupt cancels the call.
  guarded <- function(step) {
    on.exit(close_call())
    # libcurl's reason for not connecting comes as a warning.
    result <- tryCatch(step, warning = identity, error = identity)
    if (inherits(result, "condition")) stop("The connection to ", address, " failed: ", conditionMessage(result), call. = FALSE)
    on.exit()
    result
  }
  guarded(open(stream, "rbf"))

  read <- function() {
    prefix <- guarded(readBin(stream, "raw", 5))
    if (length(prefix) == 5 && prefix[[1]] == 0) {
      size <- readBin(prefix[-1], "integer", endian = "big")
      message <- guarded(readBin(stream, "raw", size))
      if (length(message) == size) return(message)
    }
    on.exit(close_call())
    check_status(curl::parse_headers_list(gsub("(\r\n)+", "\r\n", rawToChar(curl::handle_data(handle)$headers))), address)
  }
  list(read = read, close = close_call)
}

check_status <- function(headers, address) {
  if (identical(headers[["grpc-status"]], "0")) return(NULL)
  if (is.null(headers[["grpc-status"]])) stop("The answer of ", address, " ended too soon, or is not Spark Connect's.", call. = FALSE)
  message <- unescape(headers[["grpc-message"]] %||% paste("The call failed with status", headers[["grpc-status"]]))
  condition <- regmatches(message, regexpr("(?<=^\\[)[A-Z0-9_.]+(?=\\])", message, perl = TRUE))
  stop(errorCondition(message, class = "iskra_error", condition = c(condition, NA_character_)[[1]]))
}
