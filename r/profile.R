# Under `iskra submit`, R reads this in place of the user's profile. It reads that one, and then
# lets the program load the package iskra, whose source is beside this file.
local({
  here <- dirname(Sys.getenv("R_PROFILE_USER"))

  # The R processes that the program starts get the user's profile too.
  read_users_profile <- function() {
    chosen <- Sys.getenv("ISKRA_USER_PROFILE")
    Sys.unsetenv(c("ISKRA_USER_PROFILE", "R_PROFILE_USER"))
    if (nzchar(chosen)) Sys.setenv(R_PROFILE_USER = chosen)
    found <- Filter(file.exists, if (nzchar(chosen)) chosen else c(".Rprofile", "~/.Rprofile"))
    if (length(found) > 0) source(found[[1]], local = globalenv())
  }

  # Makes the folder with one rename, since other programs may be doing the same.
  install <- function(folder) {
    draft <- tempfile("draft-", here)
    dir.create(draft)
    on.exit(unlink(draft, recursive = TRUE))
    output <- suppressWarnings(system2(
      file.path(R.home("bin"), "R"),
      shQuote(c("CMD", "INSTALL", "--no-test-load", "--no-staged-install", "-l", draft, file.path(here, "iskra"))),
      env = c(paste0("R_LIBS=", shQuote(paste(.libPaths(), collapse = ":"))), "R_PROFILE_USER=/dev/null"),
      stdin = "/dev/null", stdout = TRUE, stderr = TRUE
    ))
    if (is.null(attr(output, "status"))) suppressWarnings(file.rename(draft, folder))
    if (!dir.exists(folder)) paste(c("The package iskra could not be installed:", output), collapse = "\n")
  }

  # Returns why there is no package iskra, or NULL. The program may well not need it.
  offer_package <- function() {
    needed <- c("arrow", "bit64", "curl", "DBI")
    lacking <- setdiff(needed, basename(find.package(needed, quiet = TRUE)))
    if (length(lacking) > 0) {
      return(paste0("The package iskra needs others: run install.packages(", deparse(lacking), ")"))
    }
    folder <- file.path(here, paste("library", getRversion(), R.version$platform, sep = "-"))
    problem <- if (!dir.exists(folder)) install(folder)
    # It is last, so that install.packages still writes to the user's own library.
    .libPaths(c(.libPaths(), folder))
    problem
  }

  read_users_profile()
  refusals <- c(iskra = offer_package(), SparkR = paste(
    "SparkR is not supported: it calls into Spark's JVM, and Iskra has none.",
    "Use dplyr on DBI::dbConnect(iskra::iskra()), or PySpark's DataFrames through reticulate; see docs/r.md."
  ))

  # R's own message would only say that there is no such package, or no such library.
  explain <- function(condition) {
    call <- conditionCall(condition)
    loading <- is.call(call) && deparse(call[[1]])[[1]] %in% c("library", "require", "loadNamespace")
    words <- if (loading) c(as.character(call), strsplit(conditionMessage(condition), "[^[:alnum:].]+")[[1]])
    for (package in intersect(names(refusals), words)) stop(refusals[[package]], call. = FALSE)
  }
  if (getRversion() >= "4.0") globalCallingHandlers(error = explain, warning = explain)
  # R would go on after an error in a hook.
  setHook(packageEvent("SparkR", "onLoad"), function(...) {
    message("Error: ", refusals[["SparkR"]])
    quit(status = 1)
  })
})
