\name{iskra}
\alias{iskra}
\alias{dbConnect,IskraDriver-method}
\title{Connect to Iskra}
\description{
The DBI driver of Iskra. Each connection is a session of Spark Connect, and its language is Spark SQL.
With dbplyr, \code{dplyr::tbl} and \code{dplyr::copy_to} give tables on which dplyr's verbs run in the engine.
}
\usage{
iskra()

\S4method{dbConnect}{IskraDriver}(drv, url = Sys.getenv("SPARK_REMOTE"), ..., conf = list(),
  bigint = c("integer64", "numeric", "integer", "character"),
  ca_file = Sys.getenv("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"))
}
\arguments{
\item{drv}{\code{iskra()}.}
\item{url}{The URL that \command{iskra server} prints. Under \command{iskra submit}, leave it out.}
\item{...}{Must be empty.}
\item{conf}{A named list of the session's properties.}
\item{bigint}{What a \code{BIGINT} becomes in R.}
\item{ca_file}{The certificate to trust, in place of the system's.}
}
\examples{
\dontrun{
con <- DBI::dbConnect(iskra(), conf = list(spark.sql.session.timeZone = "UTC"))
dplyr::copy_to(con, mtcars) |> dplyr::count(cyl)
DBI::dbDisconnect(con)
}
}
