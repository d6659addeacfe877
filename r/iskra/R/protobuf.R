# The few messages of Spark Connect that this package needs. RProtoBuf would bring a C++ library for them.

field_numbers <- list(
  ArrowBatch = c(data = 2),
  Catalog = c(get_table = 8, table_exists = 11),
  CheckpointCommand = c(relation = 1, local = 2, eager = 3),
  CheckpointCommandResult = c(relation = 1),
  Command = c(write_operation = 2, create_dataframe_view = 3, checkpoint_command = 14, remove_cached_remote_relation_command = 15),
  ConfigRequest = c(session_id = 1, user_context = 2, operation = 3),
  ConfigOperation = c(set = 1),
  ConfigSet = c(pairs = 1),
  CreateDataFrameViewCommand = c(input = 1, name = 2, replace = 4),
  DataType = c(binary = 2, boolean = 3, integer = 6, long = 7, double = 9, string = 11, date = 14, timestamp = 15, day_time_interval = 19),
  Entry = c(key = 1, value = 2),
  ExecutePlanRequest = c(session_id = 1, user_context = 2, plan = 3, client_observed_server_side_session_id = 8),
  ExecutePlanResponse = c(arrow_batch = 2, schema = 7, server_side_session_id = 15, checkpoint_command_result = 19),
  Expression = c(literal = 1),
  Literal = c(null = 1, binary = 2, boolean = 3, integer = 6, long = 7, double = 11, string = 13, date = 16, timestamp = 17, day_time_interval = 21),
  LocalRelation = c(data = 1),
  Named = c(name = 1), # each of the catalog's
  Plan = c(root = 1, command = 2),
  Relation = c(set_op = 6, sql = 10, local_relation = 11, subquery_alias = 16, to_schema = 26, cached_remote_relation = 37, with_relations = 41, catalog = 200),
  ReleaseSessionRequest = c(session_id = 1, user_context = 2),
  RemoveCachedRemoteRelationCommand = c(relation = 1),
  SaveTable = c(table_name = 1, save_method = 2),
  SetOperation = c(left_input = 1, right_input = 2, set_op_type = 3, is_all = 4),
  SQL = c(query = 1, named_arguments = 4, pos_arguments = 5),
  SubqueryAlias = c(input = 1, alias = 2),
  ToSchema = c(input = 1, schema = 2),
  UserContext = c(user_id = 1),
  WithRelations = c(root = 1, references = 2),
  WriteOperation = c(input = 1, table = 4, mode = 5)
)

# Encodes a message. A value's class chooses its wire type; a list is a repeated field.
proto <- function(.message, ...) encode_fields(.message, list(...))

encode_fields <- function(message, values) {
  numbers <- field_numbers[[message]][names(values)]
  stopifnot(!anyNA(numbers))
  do.call(c, c(list(raw()), unname(Map(encode_field, numbers, values))))
}

encode_field <- function(number, value) {
  key <- function(wire_type) varint(number * 8 + wire_type)
  if (is.character(value)) value <- charToRaw(as_utf8(value))
  if (is.null(value) || is.list(value)) {
    do.call(c, lapply(unname(value), encode_field, number = number))
  } else if (is.raw(value)) {
    c(key(2), varint(length(value)), value)
  } else if (is.double(value) && !bit64::is.integer64(value)) {
    c(key(1), writeBin(value, raw(), endian = "little"))
  } else {
    c(key(0), signed_varint(bit64::as.integer64(value)))
  }
}

varint <- function(n) if (n < 128) as.raw(n) else c(as.raw(n %% 128 + 128), varint(n %/% 128))

# Always takes ten bytes, as a negative number must.
signed_varint <- function(n) {
  bits <- as.integer(rawToBits(writeBin(as.vector(unclass(n)), raw(), endian = "little")))
  as.raw(colSums(matrix(c(bits, integer(6)), 7) * 2^(0:6)) + c(rep(128, 9), 0))
}

# Returns those fields of a message that are strings, bytes or messages, as raw vectors.
decode_fields <- function(message, bytes) {
  at <- 0
  next_varint <- function() {
    at <<- at + 1
    byte <- as.integer(bytes[[at]])
    if (byte < 128) byte else byte - 128 + 128 * next_varint()
  }
  known <- field_numbers[[message]]
  fields <- list()
  while (at < length(bytes)) {
    key <- next_varint()
    size <- switch(as.character(key %% 8), "0" = 0 * next_varint(), "1" = 8, "2" = next_varint(), "5" = 4, stop("The server's message is malformed."))
    name <- names(known)[known == key %/% 8]
    if (length(name) == 1) fields[[name]] <- if (size == 0) raw() else bytes[(at + 1):(at + size)]
    at <- at + size
  }
  fields
}
