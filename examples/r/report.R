# Saves each shop's monthly sales as a table. The CSV files have the columns day, shop and amount.
#
# iskra submit report.R sales.csv monthly_sales

library(DBI)
library(dplyr, warn.conflicts = FALSE)

arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) != 2) stop("usage: report.R CSV TABLE", call. = FALSE)

con <- dbConnect(iskra::iskra())
invisible(dbExecute(con, paste(
  "CREATE TEMPORARY VIEW sales USING csv OPTIONS (header true, inferSchema true, path", dbQuoteString(con, arguments[[1]]), ")"
)))

report <- tbl(con, "sales") |>
  filter(!is.na(amount)) |>
  mutate(month = as.Date(floor_date(day, "month"))) |>
  summarise(total = sum(amount, na.rm = TRUE), .by = c(month, shop)) |>
  mutate(share = total / sum(total, na.rm = TRUE), .by = month) |>
  mutate(change = total - lag(total, order_by = month), .by = shop) |>
  compute(arguments[[2]], temporary = FALSE, overwrite = TRUE)

report |>
  arrange(desc(month), desc(total)) |>
  head(10) |>
  collect()

dbDisconnect(con)
