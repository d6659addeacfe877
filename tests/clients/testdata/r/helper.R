suppressMessages({
  library(DBI)
  library(dplyr)
  library(tidyr)
  library(stringr)
  library(lubridate)
})

connect <- function(..., env = parent.frame()) {
  con <- dbConnect(iskra::iskra(), ...)
  withr::defer(dbDisconnect(con), env)
  con
}

# Each column but the id has missing values and ties.
people <- local({
  set.seed(1)
  some <- function(values) sample(c(values, values[NA_integer_]), 300, replace = TRUE)
  tibble(
    id = 1:300,
    team = some(c("red", "Green", "blue", "żółty")),
    size = factor(some(c("L", "M", "S"))),
    n1 = some(-7:9),
    n2 = some(-3:3),
    x = some(c(round(rnorm(12, 3, 10), 3), 0, 0.5, 2.5, -1.5, 1 / 3)),
    ok = some(c(TRUE, FALSE)),
    text = some(c("", " two  words\t", "it's", "a\\b", "1.5", "42", "${env:HOME}", "a.b.c", "Ünï çödé 日本語 😀", "aab12cd345", "ORDER BY x, y)")),
    day = some(as.Date(c("1969-12-31", "2020-02-29", "2021-01-03", "2024-12-30", "2023-03-26", "2023-10-15"))),
    time = some(as.POSIXct(c("1969-12-31 23:59:59.5", "2020-02-29 12:00:00", "2023-03-26 01:30:15.25", "2024-12-30 23:05:00"), tz = "UTC"))
  )
})
teams <- tibble(team = c("red", "blue", "blue", "black", NA), floor = c(1L, 2L, 3L, 4L, 5L), x = c(0, 1, 5, 10, 20))

# Leaves out what SQL does not keep: factors, NaN, the widths of numbers and, unless it is asked for, the order of rows.
comparable <- function(frame, ordered) {
  frame <- mutate(as_tibble(ungroup(frame)), across(everything(), function(x) {
    if (is.factor(x)) x <- as.character(x)
    if (is.Date(x)) x <- format(x)
    if (is.numeric(x) || is.difftime(x)) x <- replace(as.numeric(x), is.na(x), NA)
    if (is.POSIXct(x)) x <- format(x, "%F %H:%M:%OS3", tz = "UTC")
    unname(x)
  }))
  if (ordered) frame else arrange(frame, across(!where(is.double)), across(where(is.double), function(x) signif(x, 9)))
}

# Returns an expectation that a pipeline gives on the engine what it gives on the data frames themselves.
comparing_on <- function(con) {
  remote <- list(people = copy_to(con, people), teams = copy_to(con, teams))
  function(pipeline, ordered = FALSE) {
    pipeline <- enquo(pipeline)
    label <- rlang::quo_text(pipeline)
    got <- tryCatch(collect(rlang::eval_tidy(pipeline, remote)), error = identity)
    if (inherits(got, "error")) return(fail(paste(label, conditionMessage(got), sep = "\n")))
    want <- suppressWarnings(rlang::eval_tidy(pipeline))
    stopifnot(nrow(want) > 0)
    if (setequal(names(got), names(want)) && !ordered) got <- got[names(want)]
    expect_equal(comparable(got, ordered), comparable(want, ordered), tolerance = 1e-11, label = label, expected.label = "dplyr's")
  }
}
