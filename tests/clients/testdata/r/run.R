# Runs a file of tests, after helper.R.
Sys.setenv(TESTTHAT_EDITION = 3)
options(testthat.summary.max_reports = 50)
testthat::test_file(commandArgs(TRUE), reporter = "summary", stop_on_failure = TRUE, stop_on_warning = TRUE)
