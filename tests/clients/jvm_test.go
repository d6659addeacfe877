//go:build clients

package clients

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/internal/embedded"
	"github.com/iskra-engine/iskra/tests/harness"
)

// applications are the classes of testdata/jvm whose output is recorded from spark-submit.
var applications = []string{"Beans", "Frames", "Functions", "Streams"}

var applicationVariables = []string{"TZ=Europe/Warsaw", "LC_ALL=C.UTF-8"}

// built returns the path of app.jar or library.jar, or of the folder app. They are compiled only when their source changes.
func built(t *testing.T, name string) string {
	t.Helper()
	source := harness.Root("tests", "clients", "testdata", "jvm", "src")
	dir, err := embedded.Build("test-jars", os.DirFS(source), func(dir string) error {
		javaFiles, _ := filepath.Glob(filepath.Join(dir, "*.java"))
		scalaFiles, _ := filepath.Glob(filepath.Join(dir, "*.scala"))
		for _, args := range [][]string{
			append([]string{"javac", "-proc:none", "-encoding", "UTF-8", "-cp", sparkJars(t), "-d", "app"}, javaFiles...),
			append([]string{"java", "-XX:TieredStopAtLevel=1", "-cp", sparkJars(t) + ":app", "scala.tools.nsc.Main", "-usejavacp", "-d", "app"}, scalaFiles...),
			{"jar", "--create", "--file", "app.jar", "--main-class", "cases.Life", "-C", "app", "cases"},
			{"jar", "--create", "--file", "library.jar", "-C", "app", "library"},
		} {
			cmd := exec.Command(args[0], args[1:]...)
			cmd.Dir = dir
			if output, err := cmd.CombinedOutput(); err != nil {
				return fmt.Errorf("%s: %w\n%s", args[0], err, output)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, name)
}

func applicationArgs(t *testing.T, class string) []string {
	args := []string{
		"--class", "cases." + class, "--jars", built(t, "library.jar"), "--files", harness.Root("tests", "clients", "testdata", "jvm", "greeting.txt"),
		"--driver-java-options", `-Dgreeting="hello there"`, "--conf", "spark.given=yes", built(t, "app.jar"),
	}
	if class == "Beans" {
		return append(args, "--a", "b c")
	}
	return args
}

// withJVM lets a site find Spark's jars.
func withJVM(t *testing.T, s *harness.Site) *harness.Site {
	harness.Patience = 5 * time.Minute
	return s.With(append(applicationVariables, "PYSPARK_PYTHON="+harness.Python(t))...)
}

func TestApplicationsPrintWhatTheyDoOnSpark(t *testing.T) {
	for _, class := range applications {
		t.Run(class, func(t *testing.T) {
			wantFile(t, "testdata/jvm/"+class+".out", withJVM(t, harness.Local(t)).Submit(applicationArgs(t, class)...).Succeeds())
		})
	}
}

func TestFunctionsOnACluster(t *testing.T) {
	t.Setenv("TZ", "Europe/Warsaw") // as in Spark, an executor's own zone is that of java.sql.Date
	t.Setenv("PYSPARK_PYTHON", harness.Python(t))
	c := harness.StartCluster(t, 1, 1)
	site := withJVM(t, c.Site)
	wantFile(t, "testdata/jvm/Functions.out", site.Submit(applicationArgs(t, "Functions")...).Succeeds())

	site.Submit("--deploy-mode", "cluster", harness.WaitForDriver, "--driver-memory", "512m", "--jars", built(t, "library.jar"), built(t, "app.jar"), "count", site.Path("count")).Succeeds()
	if count, err := os.ReadFile(site.Path("count")); string(count) != "7" {
		t.Errorf("in cluster mode the count is %q: %v", count, err)
	}
	c.AwaitNoLeftovers()
}

func TestTheExitStatusIsTheApplications(t *testing.T) {
	site, app := withJVM(t, harness.Local(t)), built(t, "app.jar")
	site.Submit(app, "exit").Exits(3)
	for _, c := range []struct {
		args   []string
		status int
		said   string
	}{
		{[]string{app, "throw"}, 1, "IllegalStateException: thrown by main"},
		{[]string{"--class", "cases.Absent", app}, 101, "there is no class cases.Absent"},
		{[]string{"--class", "cases.Touch", app}, 1, "has no public static main"},
		{[]string{built(t, "library.jar")}, 1, "name the class with --class"},
		{[]string{app, "master", "nonsense"}, 1, "nonsense"},
	} {
		p := site.Submit(c.args...)
		p.Exits(c.status)
		wantPhrases(t, p.Stderr.String(), c.said)
	}
	p := site.With("PYSPARK_PYTHON=false").Submit(app)
	p.Exits(1)
	wantPhrases(t, p.Stderr.String(), "pip install", "SPARK_HOME")
}

// It also shows that no worker starts until a function needs one.
func TestTheBuilderChoosesTheMasterOfEachSession(t *testing.T) {
	if got := withJVM(t, harness.Local(t)).Submit(built(t, "app.jar"), "master", "local[3]").Succeeds(); got != "3 5 false\n1 5 false\n" {
		t.Errorf("got %q", got)
	}
}

func TestNothingOutlivesAnApplicationOrItsDriver(t *testing.T) {
	for name, c := range map[string]struct {
		driver bool
		signal syscall.Signal
		status int
	}{
		"terminated": {false, syscall.SIGTERM, 143}, "killed": {false, syscall.SIGKILL, -1}, "driver killed": {true, syscall.SIGKILL, 1},
	} {
		t.Run(name, func(t *testing.T) {
			site := withJVM(t, harness.Local(t))
			app := site.Submit(built(t, "app.jar"), "wait")
			line := app.AwaitOutput("worker=")
			worker, _ := strconv.Atoi(line.Field("worker"))
			driver, _ := strconv.Atoi(line.Field("driver"))
			family := harness.Descendants(app.PID())
			if !slices.Contains(family, worker) || !slices.Contains(family, driver) {
				t.Fatalf("%s, but the application has %v", line.Text, family)
			}
			for _, pid := range append(family, app.PID()) {
				for _, part := range []string{"cmdline", "environ"} {
					if text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, part)); strings.Contains(string(text), line.Field("token")) {
						t.Errorf("the token is in the %s of process %d", part, pid)
					}
				}
			}
			if c.driver {
				syscall.Kill(driver, c.signal)
			} else {
				app.Signal(c.signal)
			}
			app.Exits(c.status)
			harness.AwaitGone(t, family...)
			harness.Eventually(t, "the scratch folders to go", func() bool {
				left, _ := os.ReadDir(site.Path("spill"))
				return len(left) == 0
			})
		})
	}
}

func TestWorkersArePooledAndReplaced(t *testing.T) {
	got := withJVM(t, harness.Local(t)).Submit(built(t, "app.jar"), "workers").Succeeds()
	wantPhrases(t, got, "pooled true", "the JVM worker exited with status 7", "restarted true", "OPERATION_CANCELED", "replaced true")
}

func TestWhatNeedsSparksEngineIsRefusedByName(t *testing.T) {
	got := withJVM(t, harness.Local(t)).Submit(built(t, "app.jar"), "refused").Succeeds()
	wantPhrases(t, got, "new SparkContext is part of the RDD API", "SparkContext.parallelize is part of", "SparkContext.longAccumulator is part of",
		"UNSUPPORTED_CONNECT_FEATURE.RDD", "VectorAssembler is not supported. MLlib", "mapGroupsWithState")
}

func TestClientsOfAServer(t *testing.T) {
	site := withJVM(t, harness.Local(t))
	_, url := site.StartServer()

	stock := server{}.command(t, "java", slices.Concat(javaOptions,
		[]string{"-cp", connectJars(t) + ":" + built(t, "app"), "cases.Remote", built(t, "library.jar"), built(t, "app")})...)
	stock.Env = append(stock.Env, "SPARK_REMOTE="+url)
	wantPhrases(t, output(t, stock), "spark.addArtifact", "AnalysisException: [UNRESOLVED_COLUMN", "ParseException: \n[PARSE_SYNTAX_ERROR]",
		"SparkArithmeticException: [DIVIDE_BY_ZERO]", "SparkRuntimeException: [USER_RAISED_EXCEPTION] stop", "[from the library]",
		"IllegalArgumentException: mine", "at cases.Remote.lambda", "foreachBatch in the application itself")

	submitted := server{}.command(t, harness.Iskra(t), "submit", "--jars", built(t, "library.jar"), built(t, "app.jar"), "count", site.Path("count"))
	cache, _ := os.UserCacheDir()
	submitted.Env = append(submitted.Env, "SPARK_REMOTE="+url, "PYSPARK_PYTHON="+harness.Python(t), "XDG_CACHE_HOME="+cache)
	output(t, submitted)
	if count, err := os.ReadFile(site.Path("count")); string(count) != "7" {
		t.Errorf("the count is %q: %v", count, err)
	}
}

func TestExamples(t *testing.T) {
	for language, phrase := range map[string]string{"java": "|    Ada|  15.5|  AD|", "scala": "Total(Ada,15.5)"} {
		t.Run(language, func(t *testing.T) {
			project := t.TempDir()
			if err := os.CopyFS(project, os.DirFS(harness.Root("examples", language))); err != nil {
				t.Fatal(err)
			}
			output(t, exec.Command("mvn", "--batch-mode", "--quiet", "--file", project, "package"))
			wantPhrases(t, withJVM(t, harness.Local(t)).Submit(filepath.Join(project, "target", "orders.jar")).Succeeds(), phrase)
		})
	}
}

func TestPackagesComeFromMaven(t *testing.T) {
	got := withJVM(t, harness.Local(t)).Submit("--packages", "org.apache.commons:commons-csv:1.10.0,org.apache.spark:spark-avro_2.13:4.3.0",
		built(t, "app.jar"), "load", "org.apache.commons.csv.CSVFormat").Succeeds()
	wantPhrases(t, got, "CSVFormat CSVFormat")
}
