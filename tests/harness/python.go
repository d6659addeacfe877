package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Python returns the interpreter that has the pinned PySpark.
func Python(t testing.TB) string {
	t.Helper()
	python := os.Getenv("SPARK_PYTHON")
	if python == "" {
		t.Fatal("SPARK_PYTHON is not set; run this suite with make")
	}
	return python
}

// Venv makes a virtual environment, and returns the folder of its programs. It borrows pip and
// PySpark from [Python], and the wheel's build backend from PYSPARK_TOOLS, so that nothing is downloaded.
func Venv(t testing.TB, dir string) string {
	t.Helper()
	const program = `import sys, sysconfig, venv
venv.create(sys.argv[1], symlinks=True)
with open(sysconfig.get_path("purelib", vars={"base": sys.argv[1]}) + "/borrowed.pth", "w") as file:
    print(sysconfig.get_path("purelib"), sys.argv[2], sep="\n", file=file)`
	tools := filepath.Join(os.Getenv("PYSPARK_TOOLS"), "tools")
	if output, err := exec.Command(Python(t), "-c", program, dir, tools).CombinedOutput(); err != nil {
		t.Fatalf("making a virtual environment: %v\n%s", err, output)
	}
	return filepath.Join(dir, "bin")
}

// HideJava gives the sites that are made from now on a PATH that starts with
// [Python]'s folder and has all the usual programs, but none of Java's.
func HideJava(t *testing.T) {
	t.Helper()
	programs := t.TempDir()
	for _, dir := range []string{"/usr/bin", "/bin"} {
		entries, err := os.ReadDir(dir)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), "java") {
				continue
			}
			if err := os.Symlink(filepath.Join(dir, entry.Name()), filepath.Join(programs, entry.Name())); err != nil && !os.IsExist(err) {
				t.Fatal(err)
			}
		}
	}
	Iskra(t) // while Go is still on the PATH
	t.Setenv("PATH", filepath.Dir(Python(t))+string(os.PathListSeparator)+programs)
	for _, name := range []string{"JAVA_HOME", "PYTHONPATH", "PYSPARK_PYTHON", "PYSPARK_DRIVER_PYTHON"} {
		t.Setenv(name, "") // to restore it afterwards
		os.Unsetenv(name)
	}
	if java, err := exec.LookPath("java"); err == nil {
		t.Fatalf("%s is still on the PATH", java)
	}
}

// RunPython starts [Python] in the site's folder, with more variables. It can
// import the package iskra, which finds the binary.
func (s *Site) RunPython(variables []string, args ...string) *Process {
	s.t.Helper()
	cmd := exec.Command(Python(s.t), args...)
	cmd.Dir = s.dir
	cmd.Env = slices.Concat(s.env, []string{"ISKRA_BINARY=" + Iskra(s.t), "PYTHONPATH=" + Root("python"), "PYTHONDONTWRITEBYTECODE=1"}, variables)
	return start(s.t, cmd)
}

// StartServer starts `iskra server` on the site's master, and returns its URL with the token.
func (s *Site) StartServer(flags ...string) (server *Process, url string) {
	s.t.Helper()
	file := s.Path("connect.url")
	server = s.iskra(append([]string{"server", "--master", s.Master, "--port", "0", "--url-file", file}, flags...)...)
	server.await("the server's URL", func() bool { return len(server.Stdout.Lines("sc://")) > 0 })
	text, err := os.ReadFile(file)
	if err != nil {
		s.t.Fatal(err)
	}
	return server, strings.TrimSpace(string(text))
}
