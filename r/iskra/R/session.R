# A session of Spark Connect, and the plans that are run in it.

open_session <- function(server, conf) {
  session <- new.env(parent = emptyenv())
  session$server <- server
  session$id <- server$session_id %||% random_uuid()
  session$open <- TRUE
  # With no properties, this still checks the address and the token.
  pairs <- Map(function(key, value) proto("Entry", key = key, value = value), names(conf), conf)
  call_once(session, "Config", operation = proto("ConfigOperation", set = proto("ConfigSet", pairs = pairs)))
  session
}

close_session <- function(session) {
  on.exit(session$open <- FALSE)
  # One that the URL named is another client's.
  if (is.null(session$server$session_id)) call_once(session, "ReleaseSession")
}

# R's own generator is the program's, whose seed may be the same in every run.
random_uuid <- function() {
  source <- file("/dev/urandom", "rb", raw = TRUE)
  on.exit(close(source))
  sub("(.{8})(.{4})(.{4})(.{4})", "\\1-\\2-\\3-\\4-", paste(readBin(source, "raw", 16), collapse = ""))
}

call_in <- function(session, method, ...) {
  if (!session$open) stop("The connection is closed.", call. = FALSE)
  user <- proto("UserContext", user_id = session$server$user_id)
  start_call(session$server, method, proto(paste0(method, "Request"), session_id = session$id, user_context = user, ...))
}

call_once <- function(session, method, ...) {
  call <- call_in(session, method, ...)
  while (!is.null(call$read())) next
}

# Starts a plan, which must be closed. Its `read` returns the next response that has a field, or NULL at the end.
execute <- function(session, ...) {
  call <- call_in(session, "ExecutePlan", plan = proto("Plan", ...), client_observed_server_side_session_id = session$server_id)
  read <- function(field) {
    while (!is.null(message <- call$read())) {
      response <- decode_fields("ExecutePlanResponse", message)
      session$server_id <- response$server_side_session_id # by which a restart is noticed
      if (!is.null(response[[field]])) return(response[[field]])
    }
  }
  list(read = read, close = call$close)
}

# Runs a plan to its end, and returns the values that its responses have for a field.
run <- function(session, field, ...) {
  execution <- execute(session, ...)
  on.exit(execution$close())
  values <- list()
  while (!is.null(value <- execution$read(field))) values[[length(values) + 1]] <- value
  values
}

run_command <- function(session, ...) invisible(run(session, "arrow_batch", command = proto("Command", ...)))

# Returns the answer to a question about one table, as a data frame.
ask_catalog <- function(session, question, name) {
  catalog <- encode_fields("Catalog", structure(list(proto("Named", name = name)), names = question))
  batches <- run(session, "arrow_batch", root = proto("Relation", catalog = catalog))
  to_data_frame(read_batch(batches[[1]]), "numeric")
}

# Arguments are for ? if they have no names, and for :name if they have.
sql_relation <- function(text, arguments = list()) {
  values <- lapply(arguments, function(value) proto("Expression", literal = to_literal(value)))
  entries <- Map(function(key, value) proto("Entry", key = key, value = value), names(values) %||% character(), if (!is.null(names(values))) values)
  proto("Relation", sql = proto("SQL", query = text, named_arguments = entries, pos_arguments = if (length(entries) == 0) values))
}

# The text calls the given rows iskra_rows.
sql_over <- function(text, rows) {
  alias <- proto("Relation", subquery_alias = proto("SubqueryAlias", input = rows, alias = "iskra_rows"))
  proto("Relation", with_relations = proto("WithRelations", root = sql_relation(text), references = alias))
}

union_all <- function(relations) {
  if (length(relations) == 1) return(relations[[1]])
  left <- seq_len(length(relations) %/% 2)
  union <- 2L
  proto("Relation", set_op = proto(
    "SetOperation", left_input = union_all(relations[left]), right_input = union_all(relations[-left]), set_op_type = union, is_all = TRUE
  ))
}

# Calls use with a function that computes a relation, and returns one of its rows on the executors.
# They are freed afterwards, unless a view has been made of them.
with_kept_rows <- function(session, use) {
  kept <- list()
  on.exit(for (id in kept) {
    try(run_command(session, remove_cached_remote_relation_command = proto("RemoveCachedRemoteRelationCommand", relation = id)), silent = TRUE)
  })
  use(function(relation) {
    command <- proto("Command", checkpoint_command = proto("CheckpointCommand", relation = relation, local = TRUE, eager = TRUE))
    id <- decode_fields("CheckpointCommandResult", run(session, "checkpoint_command_result", command = command)[[1]])$relation
    kept[[length(kept) + 1]] <<- id
    proto("Relation", cached_remote_relation = id)
  })
}

# Calls use with a relation of a data frame's rows. A large one is sent in parts, since requests have a limit.
with_local_rows <- function(session, frame, use) {
  part_bytes <- 32 * 2^20
  table <- to_arrow(frame)
  with_kept_rows(session, function(keep) {
    send <- function(rows, whole) {
      if (rows$num_rows > 1 && rows$nbytes() > part_bytes) {
        half <- rows$num_rows %/% 2
        return(c(send(rows$Slice(0, half), FALSE), send(rows$Slice(half), FALSE)))
      }
      relation <- proto("Relation", local_relation = proto("LocalRelation", data = arrow::write_to_raw(rows, "stream")))
      list(if (whole) relation else keep(relation))
    }
    use(union_all(send(table, TRUE)))
  })
}
