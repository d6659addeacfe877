package cli

import (
	"bufio"
	"bytes"
	"encoding/json/v2"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/internal/conf"
)

// TestMain lets the test binary be the iskra command, and the application that it submits.
func TestMain(m *testing.M) {
	switch {
	case os.Getenv(launchVariable) != "":
		os.Exit(Launch(os.Args))
	case len(os.Args) > 1 && os.Args[1] == "as-iskra":
		os.Exit(Main(os.Args[2:], os.Stdout, os.Stderr))
	case len(os.Args) > 1 && os.Args[1] == "as-app":
		beApp()
	}
	os.Exit(m.Run())
}

type appReport struct {
	PID        int
	Args       []string
	Properties map[string]string
	ChildEnv   string
}

func beApp() {
	childEnv, _ := exec.Command("env").Output()
	c, err := conf.Load()
	if err != nil {
		panic(err)
	}
	json.MarshalWrite(os.Stdout, appReport{os.Getpid(), os.Args[2:], c.All(), string(childEnv)})
	os.Exit(42)
}

// isolate shields a test from the user's settings, and returns its empty conf folder.
func isolate(t *testing.T) string {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "SPARK_") || name == "MASTER" || name == "DEPLOY_MODE" {
			t.Setenv(name, "")
		}
	}
	dir := t.TempDir()
	t.Setenv("SPARK_CONF_DIR", dir)
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("ISKRA_SECRET_FILE", filepath.Join(dir, "secret"))
	return dir
}

func write(t *testing.T, dir, name, content string) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func iskra(args ...string) *exec.Cmd {
	return exec.Command(os.Args[0], append([]string{"as-iskra"}, args...)...)
}

func TestSubmitBecomesTheApplication(t *testing.T) {
	write(t, isolate(t), "spark-defaults.conf", "spark.a file\n")
	cmd := iskra("submit", "-v", "--master=local[2]", "-c", "spark.db.password=a=b c", os.Args[0], "as-app", "--master", "its own")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output()
	var got appReport
	if err := json.Unmarshal(stdout, &got); err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	want := map[string]string{"spark.a": "file", "spark.master": "local[2]", "spark.db.password": "a=b c"}
	if !maps.Equal(got.Properties, want) || !slices.Equal(got.Args, []string{"--master", "its own"}) {
		t.Errorf("got %v and %q", got.Properties, got.Args)
	}
	if got.PID != cmd.Process.Pid || cmd.ProcessState.ExitCode() != 42 {
		t.Errorf("the application was process %d, and %d ended with %v", got.PID, cmd.Process.Pid, cmd.ProcessState)
	}
	if strings.Contains(got.ChildEnv, "ISKRA_CONF") || strings.Contains(got.ChildEnv, "a=b c") {
		t.Error("the application's child inherited its properties")
	}
	if !strings.HasSuffix(stderr.String(), "spark.a=file\nspark.db.password=(redacted)\nspark.master=local[2]\n") {
		t.Errorf("--verbose printed: %s", &stderr)
	}
}

func TestSubmitPrecedence(t *testing.T) {
	dir := isolate(t)
	t.Chdir(dir)
	t.Setenv("SPARK_DRIVER_MEMORY", "1g")
	write(t, dir, "spark-defaults.conf", "spark.a defaults\nspark.b defaults\nspark.driver.memory 2g\n")
	write(t, dir, "mine.conf", "spark.a mine\n")
	write(t, dir, "x.txt", "")
	write(t, dir, "y.txt", "")
	for _, c := range []struct{ flags, key, want string }{
		{"", "spark.driver.memory", "2g"},
		{"--properties-file mine.conf", "spark.driver.memory", "1g"},
		{"--properties-file mine.conf", "spark.b", ""},
		{"--properties-file mine.conf --load-spark-defaults", "spark.a", "mine"},
		{"--properties-file mine.conf --load-spark-defaults", "spark.b", "defaults"},
		{"--conf=spark.a=1 --conf spark.a=2 --properties-file mine.conf", "spark.a", "2"},
		{"--driver-memory 3g -c spark.driver.memory=4g", "spark.driver.memory", "3g"},
		{"--total-executor-cores 3", "spark.cores.max", "3"},
		{"--executor-cores 2 --deploy-mode client", "spark.executor.cores", "2"},
		{"--executor-memory=1g --num-executors 2", "spark.executor.memory", "1g"},
		{"--name n", "spark.app.name", "n"},
		{"-c other=1", "other", ""},
		{"--files *.txt,file://" + dir + "/mine.conf", "spark.files", fmt.Sprintf("%s/x.txt,%[1]s/y.txt,%[1]s/mine.conf", dir)},
	} {
		s, err := parseSubmission(strings.Fields(c.flags + " app"))
		if err != nil {
			t.Fatal(err)
		}
		properties, err := s.properties(t.Output())
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := properties.Get(c.key); got != c.want {
			t.Errorf("%s: %s is %q, want %q", c.flags, c.key, got, c.want)
		}
	}
}

func TestMistakesAreRefusedByName(t *testing.T) {
	dir := isolate(t)
	t.Chdir(dir)
	write(t, dir, "notes", "")
	for line, want := range map[string]string{
		"submit":                              "no application",
		"submit --master":                     "--master needs a value",
		"submit --verbose=1 app":              "--verbose takes no value",
		"submit --mastre local app":           "unknown flag --mastre",
		"submit --conf spark.a app":           "want KEY=VALUE",
		"submit pi.py":                        "pi.py: no such file",
		"submit app.jar":                      "app.jar: no such file",
		"submit --class C app.py":             "--class is only for an application that is a .jar",
		"submit --packages a:b app.jar":       "is not GROUP:NAME:VERSION",
		"submit --py-files notes fit.R":       "is only for Python",
		"submit --py-files notes app":         "--py-files (spark.submit.pyFiles) is only for Python",
		"pyspark app.py":                      "use iskra submit",
		"submit --deploy-mode cluster app":    "--deploy-mode cluster",
		"submit --deploy-mode clinet app":     `"clinet"`,
		"submit --archives a.zip#a app":       "a.zip: no such file",
		"submit --properties-file absent app": "absent: no such file",
		"submit --files absent app":           "absent: no such file",
		"submit --files ftp://b/k app":        "ftp: URLs are not supported",
		"submit --files notes#alias app":      "renaming with #",
		"submit notes":                        "neither a .go file nor executable",
		"submit ./absent":                     "no such file",
		"worker":                              "the master's URL",
		"worker -d w localhost":               "want spark://HOST:PORT",
		"worker --cores 0 x":                  "at least 1",
		"worker --memory 512 x":               "at least 32m",
		"worker --memory 1.5g x":              "want a size",
		"master --port many":                  "--port",
		"build":                               "the application",
	} {
		var stdout, stderr bytes.Buffer
		if status := Main(strings.Fields(line), &stdout, &stderr); status != 1 || stdout.Len() > 0 || !strings.Contains(stderr.String(), want) {
			t.Errorf("iskra %s: status %d, stdout %q, stderr %q; want %q", line, status, &stdout, &stderr, want)
		}
	}
}

// startDaemon returns the submatches of ready in the daemon's first line.
func startDaemon(t *testing.T, ready string, args ...string) []string {
	cmd := iskra(args...)
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	watchdog := time.AfterFunc(20*time.Second, func() { cmd.Process.Kill() })
	t.Cleanup(func() {
		defer watchdog.Stop()
		cmd.Process.Signal(syscall.SIGTERM)
		if err := cmd.Wait(); err != nil {
			t.Errorf("stopping the %s: %v", args[0], err)
		}
	})
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	match := regexp.MustCompile(ready).FindStringSubmatch(line)
	if match == nil {
		t.Fatalf("the %s's first line is %q", args[0], line)
	}
	return match
}

func TestDaemonsHeedVariablesAndAnnounceThemselves(t *testing.T) {
	dir := isolate(t)
	t.Setenv("SPARK_MASTER_PORT", "0")
	t.Setenv("SPARK_WORKER_CORES", "7")
	t.Setenv("SPARK_WORKER_MEMORY", "1g")
	t.Setenv("SPARK_WORKER_DIR", dir)
	url := startDaemon(t, `msg="master ready" url=(spark://127.0.0.1:\d{5}) web=http://127.0.0.1:\d+`, "master", "--webui-port", "0")[1]
	startDaemon(t, `msg="worker ready" id=\S+ host=127.0.0.1 master=`+url+` cores=7 memory=256m dir=.*`+filepath.Base(dir),
		"worker", "--memory", "256m", "--webui-port", "0", url)
}
