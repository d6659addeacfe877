//go:build managers

package managers

import (
	"encoding/base64"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/tests/harness"
)

// A manager is a running cluster, with room for a driver and three executors of one core
// and 1 GB each. It runs one application at a time.
type manager interface {
	// Site returns a new one whose commands run on the cluster, by default with two executors
	// of one core. Its properties name a Python that has pyspark on the nodes, and say to wait for a driver in cluster mode.
	Site(*testing.T) *harness.Site
	// NoWait is the KEY=VALUE that has a submitter not wait.
	NoWait() string
	// Executors names the containers of those that the manager runs, or has yet to start.
	Executors(*testing.T) []string
	// TakeAway ends one of those by the manager's own means, as an operator or a lost node would.
	TakeAway(t *testing.T, container string)
	// Leftovers describes whatever an application still has: containers, processes, secrets, staged files.
	// It leaves out what the manager keeps of one that has ended, for its status and logs.
	Leftovers(*testing.T) []string
	// Listed returns all that the manager shows of applications and containers to those who may not read secrets.
	Listed(*testing.T) string
	// Output returns what a driver in cluster mode has printed.
	Output(t *testing.T, id string) string
}

// conform tries what must hold on every manager.
func conform(t *testing.T, m manager) {
	scenarios := harness.Build(t, "./testdata/scenarios")
	for _, c := range []struct {
		name string
		try  func(trial)
	}{
		{"Go", trial.goProgram}, {"Python", trial.pythonProgram}, {"SQL", trial.sqlScript},
		{"Server", trial.server}, {"DeployedServer", trial.deployedServer},
		{"LostExecutor", trial.lostExecutor}, {"DynamicAllocation", trial.dynamicAllocation},
		{"KilledDriver", trial.killedDriver}, {"Secrets", trial.secrets},
		{"CrashingTask", trial.crashingTask}, {"ExecutorsCannotStart", trial.executorsCannotStart},
		{"FailingDriver", trial.failingDriver}, {"StatusAndKill", trial.statusAndKill},
	} {
		t.Run(c.name, func(t *testing.T) {
			site := m.Site(t)
			r := trial{T: t, m: m, site: site.With("XDG_CONFIG_HOME=" + site.Path("config")), scenarios: scenarios}
			c.try(r)
			r.awaitNoLeftovers()
		})
	}
}

type trial struct {
	*testing.T
	m         manager
	site      *harness.Site
	scenarios string // a binary
}

// eventually is slow enough not to flood a manager with questions.
func (r trial) eventually(what string, done func() bool) {
	r.Helper()
	harness.Eventually(r, what, func() bool {
		if done() {
			return true
		}
		time.Sleep(200 * time.Millisecond)
		return false
	})
}

func (r trial) awaitNoLeftovers() {
	r.Helper()
	var left []string
	defer func() {
		if len(left) > 0 {
			r.Log("left:", left)
		}
	}()
	r.eventually("nothing to be left", func() bool { left = r.m.Leftovers(r.T); return len(left) == 0 })
}

// inBothModes wants a line of output from a command.
func (r trial) inBothModes(want, command string, args ...string) {
	r.Helper()
	if got := r.site.Run(command, args...).Succeeds(); got != want {
		r.Errorf("in client mode it printed %q, want %q", got, want)
	}
	r.awaitNoLeftovers()
	id := strings.TrimSpace(r.site.Run(command, slices.Concat([]string{"--deploy-mode", "cluster"}, args)...).Succeeds())
	if got := r.m.Output(r.T, id); !strings.Contains(got, want) {
		r.Errorf("in cluster mode it printed %q, want %q", got, want)
	}
}

func (r trial) goProgram() {
	const awkward = `it's "$(HOME)" {{PWD}} $HOME; <LOG_DIR>`
	r.inBothModes("1501500 "+awkward+" `é`\n", "submit", "--files", r.site.WriteFile("in/factor.txt", "3"),
		"--conf", "spark.executorEnv.UNIT= `é`", r.scenarios, "sum", awkward)
}

func testdata(name string) string { return harness.Root("tests", "managers", "testdata", name) }

func (r trial) pythonProgram() {
	r.inBothModes("a b 10100 10100\n", "submit", "--py-files", testdata("neighbour.py"), testdata("job.py"), "a b")
}

func (r trial) sqlScript() {
	script := r.site.WriteFile("in/script.sql", "SELECT count(*), sum(n) FROM (SELECT count(*) n FROM range(0, ${rows}, 1, 4) GROUP BY id % 7);")
	r.inBothModes("7\t100000\n", "sql", "--conf", "spark.sql.catalogImplementation=in-memory", "--hivevar", "rows=100000", "-f", script)
}

var trusted = regexp.MustCompile(`Clients must trust (\S+);`)

func (r trial) query(server *harness.Process) {
	r.Helper()
	client := r.site
	if match := trusted.FindStringSubmatch(server.Stderr.String()); match != nil {
		client = client.With("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH=" + match[1])
	}
	if got := client.Command(harness.Python(r), testdata("client.py"), r.site.Path("connect.url")).Succeeds(); got != "10\n" {
		r.Errorf("the client printed %q", got)
	}
}

func (r trial) server() {
	server, _ := r.site.StartServer()
	r.query(server)
	server.Signal(syscall.SIGTERM)
	server.Succeeds()
}

func (r trial) deployedServer() {
	submitter := r.site.Run("server", "--deploy-mode", "cluster", "--port", "25002", "--thrift-port", "off", "--postgres-port", "off", "--url-file", r.site.Path("connect.url"))
	id := submitter.AwaitOutput("").Text
	defer r.kill(id)
	submitter.Succeeds()
	r.query(submitter)
	url, _ := os.ReadFile(r.site.Path("connect.url"))
	_, token, _ := strings.Cut(strings.TrimSpace(string(url)), "token=")
	r.mustHide(token)
}

func (r trial) kill(id string) {
	r.Helper()
	if got := r.site.Submit("--kill", id).Succeeds(); !strings.HasPrefix(got, id+" KILLED") {
		r.Errorf("--kill printed %q", got)
	}
}

func (r trial) steady(flags ...string) *harness.Process {
	r.Helper()
	app := r.site.Submit(append(flags, r.scenarios, "steady")...)
	app.AwaitOutput("2 executors")
	return app
}

func (r trial) stop(app *harness.Process) {
	r.Helper()
	r.site.WriteFile("stop", "")
	app.Succeeds()
}

func (r trial) lostExecutor() {
	app := r.steady()
	r.m.TakeAway(r.T, r.m.Executors(r.T)[0])
	app.AwaitOutput("2 executors, the newest 3")
	r.eventually("two executors", func() bool { return len(r.m.Executors(r.T)) == 2 })
	r.stop(app)
}

func (r trial) dynamicAllocation() {
	flags := []string{"--num-executors", "0"}
	for _, setting := range []string{"enabled=true", "maxExecutors=2", "executorIdleTimeout=1s", "schedulerBacklogTimeout=100ms", "shuffleTracking.timeout=1s"} {
		flags = append(flags, "--conf", "spark.dynamicAllocation."+setting)
	}
	app := r.site.Submit(append(flags, r.scenarios, "breathe")...)
	app.AwaitOutput("grown")
	r.eventually("the idle executors to go", func() bool { return len(r.m.Executors(r.T)) == 0 })
	r.site.WriteFile("resume", "")
	app.Succeeds()
}

func (r trial) killedDriver() { r.steady().Kill() }

func (r trial) secrets() {
	const password = "correct-horse-battery"
	flags := []string{"--conf", "spark.hadoop.store.password=" + password, "--conf", "spark.executorEnv.STORE_PASSWORD=" + password}
	app := r.steady(flags...)
	shared := app.AwaitOutput("shared").Field("secret")
	users, err := os.ReadFile(r.site.SecretFile())
	if err != nil || shared == strings.TrimSpace(string(users)) {
		r.Errorf("the executors have the user's own secret, or it cannot be read: %v", err)
	}
	r.mustHide(shared)
	r.mustNotList(password)
	r.stop(app)
	r.awaitNoLeftovers()

	id := r.deploySteady(flags...)
	defer r.kill(id)
	secret := r.site.Secret().ForDriver(id)
	var revealed struct{ Text []byte }
	if encoded, err := secret.MarshalJSON(); err != nil || json.Unmarshal(encoded, &revealed) != nil {
		r.Fatal("cannot read the driver's secret", err)
	}
	for _, text := range []string{string(revealed.Text), strings.TrimSpace(string(users)), password} {
		r.mustHide(text)
	}
}

// mustNotList looks for text as it is, and in base64 at each alignment.
func (r trial) mustNotList(text string, more ...string) {
	r.Helper()
	if len(text) < 16 {
		r.Fatalf("%q is too short to be a secret", text)
	}
	forms := []string{text}
	for skip := range 3 {
		whole := text[skip:]
		forms = append(forms, base64.RawStdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
	}
	listed := r.m.Listed(r.T)
	if listed == "" {
		r.Error("the manager lists nothing")
	}
	for _, shown := range append(more, listed) {
		if slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(shown, form) }) {
			r.Errorf("a secret shows in %.3000q", shown)
		}
	}
}

// mustHide also looks at the command lines of the machine, which holds the nodes.
func (r trial) mustHide(text string) {
	r.Helper()
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	var lines []string
	for _, path := range paths {
		line, _ := os.ReadFile(path)
		lines = append(lines, string(line))
	}
	r.mustNotList(text, lines...)
}

func (r trial) crashingTask() {
	r.site.Submit("--conf", "spark.task.maxFailures=2", r.scenarios, "crash").Fails("panic: the floor gave way")
}

func (r trial) executorsCannotStart() {
	r.site.Submit("--conf", "spark.executorEnv.REFUSE_TO_START=no licence here", r.scenarios, "steady").Fails("failed to start", "exit status 7: no licence here")
}

func (r trial) failingDriver() {
	submitter := r.site.Submit("--deploy-mode", "cluster", r.scenarios, "exit", "the input is missing")
	submitter.EndsWithStatus(3)
	id := submitter.AwaitOutput("").Text
	for _, said := range []string{submitter.Stderr.String(), r.site.Submit("--status", id).Succeeds()} {
		if !strings.Contains(said, id+" FAILED") || !strings.Contains(said, "the input is missing") {
			r.Errorf("it was reported as %q", said)
		}
	}
}

func (r trial) deploySteady(flags ...string) (id string) {
	r.Helper()
	flags = slices.Concat(flags, []string{"--deploy-mode", "cluster", "--conf", r.m.NoWait(), r.scenarios, "steady"})
	id = strings.TrimSpace(r.site.Submit(flags...).Succeeds())
	r.eventually("two executors", func() bool { return len(r.m.Executors(r.T)) == 2 })
	return id
}

func (r trial) statusAndKill() {
	id := r.deploySteady()
	r.eventually("the driver to be running", func() bool { return strings.HasPrefix(r.site.Submit("--status", id).Succeeds(), id+" RUNNING") })
	r.kill(id)
}
