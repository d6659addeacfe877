# Summarises R's own table of cars, with dplyr and in SQL.
#
# iskra submit dataframe.R

library(DBI)
library(dplyr, warn.conflicts = FALSE)

con <- dbConnect(iskra::iskra())

copy_to(con, mtcars, "cars") |>
  summarise(cars = n(), mpg = mean(mpg, na.rm = TRUE), .by = cyl) |>
  arrange(cyl) |>
  as.data.frame()

dbGetQuery(con, "SELECT cyl, max(hp) AS hp FROM cars WHERE mpg > ? GROUP BY cyl ORDER BY cyl", params = list(20))

dbDisconnect(con)
