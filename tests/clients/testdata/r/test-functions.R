same <- comparing_on(connect())

each <- function(...) for (value in enquos(...)) rlang::inject(same(transmute(people, id, value = !!rlang::quo_get_expr(value))))

test_that("numbers are R's", {
  each(
    n1 + n2, -n1, -(-n1), n1 - -1, n1 * 0.1, n1 / 3, n1 / n2, x / n2, (n1 + 1) / (n2 - 1) * 2, 1 / x, n1^2, 2^n2, id * 1e9, x * 1e-20,
    n1 %% 3, n1 %% n2, x %% 2, x %% -2, n1 %/% 2, x %/% n2, x %/% 0.5, !!quote(n1 + 1) * 2, x < Inf,
    is.na(x) + is.na(n1), (x > 1) * 2.5,
    abs(x), sign(x), round(x), round(x, 1), round(n1, -1), floor(x), ceiling(x), trunc(x), floor(x * 1e30),
    sqrt(x), exp(n2), log(x), log(id, 2), log10(x), log2(id), sin(x), atan2(x, n1),
    pmin(n1, n2), pmax(n1, x, 0), pmax(n1, n2, na.rm = TRUE), is.finite(n1 / n2), is.infinite(n1 / n2), is.na(n1 / n2),
    as.integer(x), as.integer(ok), as.integer(text), as.numeric(text), as.numeric(ok), as.logical(n2)
  )
})

test_that("tests and choices are R's", {
  each(
    ok & x > 0, ok | x > 0, !ok, xor(ok, x > 0), n1 %in% 1:3, n1 %in% c(1, NA), !n1 %in% c(1, 2), team %in% "red", n1 %in% !!integer(), n1 %in% c(-1, 2 * 2), day %in% c(as.Date("2020-02-29"), NA), size == "M",
    if_else(ok, x, 0), if_else(ok, "y", "n", missing = "?"), ifelse(x > 0, 1.5, NA), coalesce(x, n1, 0), na_if(n1, 1L),
    case_when(x > 5 ~ "high", x > 0 ~ "low", .default = "none"), between(n1, -1, 2), as.character(cut(x, c(-100, 0, 2.5, 100)))
  )
})

test_that("strings are R's", {
  each(
    nchar(text), toupper(text), tolower(team), trimws(text), trimws(text, "left"), substr(text, 2, 4), substr(text, 0, 2), substr(text, n2, n1), substring(text, 3),
    paste(team, n1, ok), paste0(id, "-", 1, day), paste(n2 * 0.5, size, sep = "'"), as.character(x > 1), as.character(n1 * 2), strrep(team, 2),
    startsWith(text, "a"), endsWith(text, "s"), chartr("ab", "xy", text), nzchar(coalesce(text, "")),
    grepl("^a", text), grepl(".", text, fixed = TRUE), grepl("GREEN", team, ignore.case = TRUE), grepl("[[:digit:]]{2}", text), grepl("\\\\", text),
    sub("a", "$", text), sub("(a)\\1(b)", "<\\2\\11>", text), gsub("([a-z]+)([0-9]+)", "\\2\\1", text), gsub(".", "\\", text, fixed = TRUE), sub("x*", "1", text)
  )
})

test_that("strings are stringr's", {
  each(
    str_length(text), str_to_upper(team), str_c(team, n1, sep = "/"), str_trim(text), str_squish(text), str_dup(team, 2), str_replace_na(team),
    str_sub(text, 2, -2), str_sub(text, -3), str_sub(text, -30, 2), str_sub(text, n2, n1), str_pad(text, 6, pad = "0"), str_pad(team, 4, "right"),
    str_detect(text, "\\d"), str_detect(team, "^\\w+$"), str_detect(text, fixed("a.")), str_detect(team, regex("ŻÓ", ignore_case = TRUE), negate = TRUE),
    str_detect(paste(team, text), fixed(coalesce(team, "."))), str_detect(team, "^[[:alpha:]]+$"), str_starts(text, "a|4"), str_ends(text, "[cs]"),
    str_count(text, "[a-c]"), str_extract(text, "\\d+"), str_extract(text, "([a-z])(\\d)", group = 2), str_like(text, "a%"),
    str_replace(text, "\\d+", "[\\0]"), str_replace_all(text, "\\s+", "_"), str_remove(text, fixed(".")), str_remove_all(text, "[aeiou]")
  )
})

test_that("dates and times are lubridate's", {
  each(
    year(day), quarter(day), month(time), day(day), yday(day), wday(day), wday(day, week_start = 1), week(day), isoweek(day), isoyear(day),
    hour(time), minute(time), second(time), month(day, label = TRUE), wday(time, label = TRUE, abbr = FALSE), weekdays(day),
    day + 1, day - n1, as.integer(day - as.Date("2020-01-01")), as.Date(time), as_datetime(day), make_date(2020, 2, id %% 28 + 1),
    day + days(n1), day - weeks(2), time + hours(n1), time - minutes(90), time + seconds(1.5), floor_date(time, "month") + months(1) + years(1),
    floor_date(time, "hour"), floor_date(time, "week"), as.Date(floor_date(day, "quarter")), format(time, "%Y/%m/%d at %H:%M"), format(day, "%b %j"),
    difftime(time, day, units = "hours"), as.numeric(difftime(day, as.Date("2020-01-01"), units = "days")), day < today(), time < Sys.time()
  )
})

test_that("what SQL would answer otherwise is refused", {
  remote <- copy_to(connect(), people)
  expect_error(collect(filter(remote, n1 %in% n2)), "semi_join")
  expect_error(collect(filter(remote, n1 %in% c(1, n2))), "not columns")
  expect_error(collect(mutate(remote, difftime(time, day))), "`units` must be given")
  expect_error(collect(mutate(remote, format(time, "%U"))), "%U")
  expect_error(collect(mutate(remote, gsub("(a)", "\\U\\1", text, perl = TRUE))), "change case")
})
