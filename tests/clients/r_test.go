//go:build clients

package clients

import (
	"crypto/tls"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/internal/certificate"
	"github.com/iskra-engine/iskra/tests/harness"
	"github.com/iskra-engine/iskra/tests/harness/sqltest"
)

// One wait may be for a whole file of R's tests.
func init() { harness.Patience = 5 * time.Minute }

// withR gives a site the R that make has installed, and PySpark for reticulate.
func withR(t *testing.T, site *harness.Site, properties ...string) *harness.Site {
	site.SetDefaults(append(properties, "spark.r.command="+provided(t, "RSCRIPT"), "spark.sql.session.timeZone=UTC")...)
	return site.With("LC_ALL=C.UTF-8", "TZ=UTC", "PYSPARK_PYTHON="+harness.Python(t))
}

// rTests returns the arguments with which `iskra submit` runs a file of testthat's.
func rTests(name string) []string {
	dir := harness.Root("tests", "clients", "testdata", "r")
	return []string{filepath.Join(dir, "run.R"), filepath.Join(dir, "test-"+name+".R")}
}

func TestRPackage(t *testing.T) {
	for _, name := range []string{"dbi", "verbs", "functions", "reticulate"} {
		t.Run(name, func(t *testing.T) { withR(t, harness.Local(t)).Submit(rTests(name)...).Succeeds() })
	}
}

func TestROnACluster(t *testing.T) {
	cluster := harness.StartCluster(t, 1, 1)
	withR(t, cluster.Site).Submit(rTests("verbs")...).Succeeds()
	cluster.AwaitNoLeftovers()
}

func TestRWithAServer(t *testing.T) {
	both, err := certificate.SelfSigned("localhost")
	if err != nil {
		t.Fatal(err)
	}
	pair, err := tls.X509KeyPair(both, both)
	if err != nil {
		t.Fatal(err)
	}
	site := withR(t, harness.Local(t))
	pem := site.WriteFile("server.crt", string(certificate.PEM(pair.Leaf.Raw)))
	process, url := site.StartServer("--tls-cert", pem, "--tls-key", site.WriteFile("server.key", string(both)))
	_, port := sqltest.Ports(process)
	_, token, _ := strings.Cut(url, ";token=")
	drivers, _ := filepath.Glob("/usr/lib/*/odbc/psqlodbcw.so")
	if drivers == nil {
		t.Fatal("Debian's odbc-postgresql is not installed; run this suite with make")
	}

	cmd := server{postgresPort: port, password: token}.command(t, harness.Iskra(t), append([]string{"submit", "--conf", "spark.sql.note=a + b=100%"}, rTests("server")...)...)
	cmd.Env = append(cmd.Env, "SPARK_CONF_DIR="+site.Path("conf"), "SPARK_REMOTE="+url, "CERTIFICATE="+pem, "ODBC_DRIVER="+drivers[0])
	output(t, cmd)
}

func TestRExamples(t *testing.T) {
	site := withR(t, harness.Local(t))
	// The figures are those of R's own aggregate(mpg ~ cyl, mtcars, mean).
	wantPhrases(t, site.Submit(harness.Root("examples", "src", "main", "r", "dataframe.R")).Succeeds(), "26.66", "19.74", "15.1")

	site.Submit(harness.Root("examples", "r", "report.R"), harness.Root("examples", "r", "sales.csv"), "report").Succeeds()
	got := site.SQL(t, "-e", "SELECT string(month), shop, total, share, change FROM report ORDER BY ALL")
	if want := "2027-01-01\tnorth\t40\t0.4\tNULL\n2027-01-01\tsouth\t60\t0.6\tNULL\n2027-02-01\tnorth\t50\t1.0\t10\n"; got != want {
		t.Errorf("the report is\n%swant\n%s", got, want)
	}
}

func TestRGetsItsArgumentsPropertiesAndProfile(t *testing.T) {
	site := withR(t, harness.Local(t))
	site.WriteFile(".Rprofile", `greeting <- "from the profile"`)
	app := site.WriteFile("my app.R", `
		con <- DBI::dbConnect(iskra::iskra())
		for (key in c("spark.master", "spark.app.name", "spark.mine")) writeLines(DBI::dbGetQuery(con, paste("SET", key))$value)
		writeLines(c(commandArgs(TRUE), greeting, Sys.getenv("R_PROFILE_USER", "unset")))
		quit(status = 7)`)
	p := site.Submit("--conf", "spark.mine=a b", app, "--master", "it's two")
	if stderr := p.EndsWithStatus(7); stderr != "" {
		t.Errorf("stderr is %q", stderr)
	}
	if got, want := p.Stdout.String(), "local[2]\nmy app.R\na b\n--master\nit's two\nfrom the profile\nunset\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	wantPhrases(t, site.Submit("--conf", "spark.r.driver.command=no-such-R", app).EndsWithStatus(1), "cannot find R", "no-such-R")
}

func TestRIsToldWhatItLacks(t *testing.T) {
	site := withR(t, harness.Local(t))
	for _, use := range []string{"library(SparkR)", "require(SparkR)", "SparkR::sparkR.session()", `library(SparkR, lib.loc = "spark/R/lib")`} {
		wantPhrases(t, site.Submit(site.WriteFile("old.R", use)).EndsWithStatus(1), "SparkR is not supported")
	}

	// This profile hides two packages that are installed.
	site.WriteFile(".Rprofile", `find.package <- function(names, ...) base::find.package(setdiff(names, c("arrow", "DBI")), ...)`)
	p := site.Submit(site.WriteFile("app.R", `cat("runs\n"); library(iskra)`))
	wantPhrases(t, p.EndsWithStatus(1), `install.packages(c("arrow", "DBI"))`)
	wantPhrases(t, p.Stdout.String(), "runs")
}

// This goes on to a second query if its first, which would take hours, is interrupted.
const endlessR = `
	con <- DBI::dbConnect(iskra::iskra())
	message("connected pid=", Sys.getpid(), " url=", Sys.getenv("SPARK_REMOTE"))
	answer <- tryCatch({
		message("asking")
		DBI::dbGetQuery(con, "SELECT max(xxhash64(id)) FROM range(100000000000000)")
	}, interrupt = function(e) NULL)
	cat(DBI::dbGetQuery(con, "SELECT int(count(id % 2)) FROM range(42)")[[1]])`

func TestRGetsSignalsAndLeavesNothing(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			cluster := harness.StartCluster(t, 1)
			site := withR(t, cluster.Site)
			p := site.Submit(site.WriteFile("app.R", endlessR))
			line := p.AwaitLog("pid=")
			pid, _ := strconv.Atoi(line.Field("pid"))
			_, token, _ := strings.Cut(line.Text, ";token=")
			for _, process := range append(harness.Descendants(p.PID()), p.PID()) {
				if argv, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", process)); strings.Contains(string(argv), token) {
					t.Errorf("the token is in %q", argv)
				}
			}
			p.AwaitLog("asking")
			harness.Eventually(t, "an executor", func() bool { return len(cluster.Executors()) > 0 })

			p.Signal(signal)
			if signal != syscall.SIGINT {
				p.EndsWithStatus(-1) // by a signal
			} else if got := p.Succeeds(); got != "42" {
				t.Errorf("after the interrupt it printed %q", got)
			}
			harness.AwaitGone(t, pid)
			cluster.AwaitNoLeftovers()
		})
	}
}

func TestRInClusterMode(t *testing.T) {
	cluster := harness.StartCluster(t, 2)
	withR(t, cluster.Site, "spark.standalone.submit.waitAppCompletion=true")
	app := cluster.WriteFile("app.R", `
		source("part.R")
		con <- DBI::dbConnect(iskra::iskra(), bigint = "integer")
		cat(dplyr::pull(dplyr::count(dplyr::copy_to(con, mtcars), wt = cyl)), greeting)
		quit(status = as.integer(commandArgs(TRUE)))`)
	part := cluster.WriteFile("part.R", `greeting <- "cylinders"`)

	p := cluster.Deploy("--driver-memory", "256m", "--files", part, app, "0")
	p.Succeeds()
	worker, _ := cluster.AwaitDriver(p.DriverID(), 0)
	wantPhrases(t, worker.DriverFile(p.DriverID(), "stdout"), "198 cylinders")

	p = cluster.Deploy("--driver-memory", "256m", "--files", part, app, "3")
	p.EndsWithStatus(3)
	wantPhrases(t, cluster.DriverState(p.DriverID()), "FAILED")
	cluster.AwaitNoLeftovers()
}

func TestRsDriverNeedsItsToken(t *testing.T) {
	site := withR(t, harness.Local(t), "spark.ui.enabled=false")
	p := site.Submit(site.WriteFile("app.R", `
		for (url in sub(";token=.*", "", Sys.getenv("SPARK_REMOTE")) |> paste0(c("", ";token=wrong"))) try(DBI::dbConnect(iskra::iskra(), url))
		message("tried")
		Sys.sleep(600)`))
	p.AwaitLog("tried")
	if refusals := p.Stderr.Lines("The token is missing or wrong"); len(refusals) != 2 {
		t.Errorf("%d of two were refused", len(refusals))
	}
	ports := map[string]bool{}
	for _, address := range harness.Ports(t, p.PID()) {
		ports[address[strings.LastIndex(address, ":"):]] = true
	}
	if guards := harness.DocumentedGuards(t, "R's driver"); len(ports) != len(guards) {
		t.Errorf("it listens at %v, but the docs have %q", ports, guards)
	}
}

func TestRNoticesThatItsServerDiedAmidAResult(t *testing.T) {
	site := withR(t, harness.Local(t))
	process, url := site.StartServer()
	p := site.With("URL=" + url).Submit(site.WriteFile("app.R", `
		rows <- DBI::dbSendQuery(DBI::dbConnect(iskra::iskra(), Sys.getenv("URL")), "SELECT id FROM range(0, 10000000000, 1, 100000)")
		message("fetching")
		while (!DBI::dbHasCompleted(rows)) DBI::dbFetch(rows, 100000)`))
	p.AwaitLog("fetching")
	process.Kill()
	wantPhrases(t, p.EndsWithStatus(1), "http://localhost:")
}
