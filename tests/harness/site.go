package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A Site is a private place to run iskra: nothing of the user's conf, secret, state or
// SPARK_ variables reaches it, and it takes free ports. Only the build caches are shared.
type Site struct {
	Master string // where applications are submitted

	t    testing.TB
	dir  string
	env  []string
	node *Node // where its commands run, if not here
}

// Local returns a site that runs applications in local mode, on two cores.
func Local(t testing.TB) *Site {
	t.Helper()
	dir, err := os.MkdirTemp("", "iskra-test-") // t.TempDir is too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	s := &Site{Master: "local[2]", t: t, dir: dir}
	s.env = append(slices.DeleteFunc(os.Environ(), isSetting),
		"SPARK_LOCAL_IP=127.0.0.1",
		"ISKRA_SECRET_FILE="+s.SecretFile(),
		"XDG_STATE_HOME="+s.Path("state"),
		"SPARK_MASTER_WEBUI_PORT=0",
		"SPARK_WORKER_WEBUI_PORT=0",
		"SPARK_CONF_DIR="+s.Path("conf"),
		"SPARK_LOCAL_DIRS="+s.Path("spill"))
	s.SetDefaults()
	return s
}

// SetDefaults writes the site's spark-defaults.conf: free ports, a warehouse, and then properties as KEY=VALUE.
func (s *Site) SetDefaults(properties ...string) {
	s.t.Helper()
	s.WriteFile("conf/spark-defaults.conf", "spark.ui.port=0\nspark.history.ui.port=0\nspark.sql.warehouse.dir="+s.Path("warehouse")+"\n"+strings.Join(properties, "\n"))
}

func isSetting(variable string) bool {
	prefixes := []string{"SPARK_", "ISKRA_", "MASTER=", "DEPLOY_MODE=", "GOGC=", "GOMEMLIMIT="}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}

// Path returns the path of a file in the site's folder.
func (s *Site) Path(name string) string { return filepath.Join(s.dir, name) }

// SecretFile returns the path of the secret, which is made on first use.
func (s *Site) SecretFile() string { return s.Path("secret") }

// WriteFile writes a file in the site's folder, and returns its path.
func (s *Site) WriteFile(name, text string) string {
	s.t.Helper()
	path := s.Path(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// Submit starts `iskra submit` on the site's master.
func (s *Site) Submit(args ...string) *Process {
	s.t.Helper()
	return s.Run("submit", args...)
}

// StartSQL starts `iskra sql` on the site's master.
func (s *Site) StartSQL(args ...string) *Process {
	s.t.Helper()
	return s.Run("sql", args...)
}

// With returns the same site, but with more variables for its commands, as KEY=VALUE.
func (s *Site) With(variables ...string) *Site {
	with := *s
	with.env = slices.Concat(s.env, variables)
	return &with
}

// SQL runs `iskra sql` on the site's master for a test or subtest, which fails
// unless it succeeds, and returns what it printed.
func (s *Site) SQL(t testing.TB, args ...string) string {
	t.Helper()
	within := *s
	within.t = t
	return within.StartSQL(args...).Succeeds()
}

// StartHistory starts `iskra history` on the site's spark.history.fs.logDirectory.
func (s *Site) StartHistory() (*Process, Page) {
	s.t.Helper()
	server := s.iskra("history")
	return server, s.Page(server.AwaitLog(`msg="history server ready"`).Field("web"))
}

// Run starts any iskra command on the site's master.
func (s *Site) Run(command string, args ...string) *Process {
	s.t.Helper()
	return s.iskra(append([]string{command, "--master", s.Master}, args...)...)
}

// Command starts another program where the site's commands run.
func (s *Site) Command(name string, args ...string) *Process {
	s.t.Helper()
	cmd := exec.Command(name, args...)
	if cmd.Dir, cmd.Env = s.dir, s.env; s.node != nil {
		cmd = s.node.enter(cmd)
	}
	return start(s.t, cmd)
}

func (s *Site) iskra(args ...string) *Process {
	s.t.Helper()
	if s.node != nil {
		return s.StartOn(s.node, args...)
	}
	return s.Command(Iskra(s.t), args...)
}
