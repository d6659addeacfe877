package deploy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/iskra-engine/iskra/internal/rpc"
)

// isolate returns a folder for conf, pid files and logs, and clears the user's settings.
func isolate(t *testing.T) string {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "SPARK_") {
			t.Setenv(name, "")
		}
	}
	dir := t.TempDir()
	for _, variable := range []string{"SPARK_CONF_DIR", "SPARK_PID_DIR", "SPARK_LOG_DIR"} {
		t.Setenv(variable, dir)
	}
	return dir
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestHostsAsPeopleListThem(t *testing.T) {
	dir := isolate(t)
	expect := func(want ...Host) {
		t.Helper()
		if got, _, err := Hosts(); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	write(t, filepath.Join(dir, "workers.template"), "template")
	expect("localhost")
	write(t, filepath.Join(dir, "slaves"), "old\n")
	expect("old")
	write(t, filepath.Join(dir, "workers"), "\ufeffa\r\n\r\n# b\r\n\tada@c # d\r\na e\r$(f);'\n::1")
	expect("a", "ada@c", "e", "$(f);'", "::1")
	write(t, filepath.Join(dir, "workers"), "\xff\xfea\x00,\x00 \x00b\x00\r\x00\n\x00\x1a\x00")
	expect("a", "b")
	write(t, filepath.Join(dir, "other"), "# none")
	t.Setenv("SPARK_WORKERS", filepath.Join(dir, "other"))
	expect()

	for _, text := range []string{"-oProxyCommand=x", "ada@-v", "ada@", "n\x00o\x00", "no\u200b"} {
		write(t, filepath.Join(dir, "other"), "good\n"+text)
		if _, _, err := Hosts(); err == nil || !strings.Contains(err.Error(), "other, line 2") {
			t.Errorf("%q gives %v", text, err)
		}
	}
	t.Setenv("SPARK_WORKERS", filepath.Join(dir, "absent"))
	if _, _, err := Hosts(); err == nil {
		t.Error("a list that was named may not be absent")
	}
}

func TestSlipsInTheEnvScript(t *testing.T) {
	for text, want := range map[string]string{
		"# all\rSPARK_A=1\r":                              "Unix line endings",
		"\xff\xfeA\x00":                                   "Unix line endings",
		"\nexport SPARK_A = 1":                            "line 2: a shell would not set SPARK_A",
		"JAVA_HOME= /opt/java":                            "a space beside",
		"export\u00a0SPARK_A=1":                           "non-breaking",
		"PYSPARK_PYTHON=“python3”":                        "curly quotes",
		"SPARK_A='“a” b'\nSPARK_B=":                       "",
		"SPARK_A= # none\nSPARK_B= run it\n# SPARK_C = 1": "",
	} {
		if err := checkScript("env", text); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestArgumentsStayText(t *testing.T) {
	args := []string{"zero", "", "a b", `it's "x"`, `$HOME $(id) \n \' \`, "`id`; *!", "two\nlines"}
	output, err := Host("localhost").script(t.Context(), `printf '%s|' "$0" "$@"`, args...).Output()
	if want := strings.Join(args, "|") + "|"; string(output) != want || err != nil {
		t.Errorf("got %q, %v; want %q", output, err, want)
	}
}

func TestAShortCopyIsNotInstalled(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new folder")
	binary := filepath.Join(dir, "iskra")
	_, err := Host("localhost").run(copyTimeout, strings.NewReader("half"), copyScript, binary, "8")
	if left, _ := os.ReadDir(dir); err == nil || len(left) > 0 {
		t.Errorf("got %v, and %v is left", err, left)
	}
	_, err = Host("localhost").run(copyTimeout, strings.NewReader("complete"), copyScript, binary, "8")
	if text, _ := os.ReadFile(binary); err != nil || string(text) != "complete" {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestAnotherPlatformIsNotGivenTheBinary(t *testing.T) {
	for uname, want := range map[string]string{"Linux x86_64": "linux/amd64", "Linux aarch64": "linux/arm64", "Darwin arm64": "darwin/arm64"} {
		if got := platformOf(uname); got != want {
			t.Errorf("%s is %s", uname, got)
		}
	}
	_, err := Host("localhost").install(notInstalled{"/nowhere/iskra", "linux/riscv64"}, "v1")
	if err == nil || !strings.Contains(err.Error(), "is linux/riscv64 where this machine is "+ourPlatform) {
		t.Errorf("got %v", err)
	}
	if notes := (reply{Release: "v1", Platform: "linux/riscv64"}).differences("v2"); len(notes) != 2 {
		t.Errorf("got %v", notes)
	}
}

func TestAStalePIDFileHarmsNobody(t *testing.T) {
	isolate(t)
	bystander := exec.Command("sleep", "600")
	if err := bystander.Start(); err != nil {
		t.Fatal(err)
	}
	path, _ := Daemon{Worker, 2}.pidPath()
	write(t, path, fmt.Sprintln(bystander.Process.Pid))
	if running := Worker.Running(); running != nil {
		t.Errorf("running: %v", running)
	}
	if got := Worker.Stop(); len(got) != 1 || got[0] != success("no worker to stop") {
		t.Errorf("got %v", got)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("the stale file is left")
	}
	bystander.Process.Signal(syscall.SIGKILL)
	if bystander.Wait(); bystander.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		t.Errorf("the bystander ended with %v", bystander.ProcessState)
	}
}

func TestAPIDFileIsNeverALink(t *testing.T) {
	dir := isolate(t)
	precious := filepath.Join(dir, "precious")
	write(t, precious, "kept")
	path, _ := Daemon{Master, 1}.pidPath()
	if err := os.Symlink(precious, path); err != nil {
		t.Fatal(err)
	}
	t.Setenv(daemonVariable, "master:1")
	_, err := Claim()
	if text, _ := os.ReadFile(precious); err == nil || string(text) != "kept" {
		t.Errorf("got %v, and the file holds %q", err, text)
	}
}

func TestWhereTheMasterListens(t *testing.T) {
	isolate(t)
	here := Survey([]Host{"localhost", "ada@127.0.0.2"})
	apart := Layout{remote: "node2", towards: []byte{192, 0, 2, 1}}
	for _, c := range []struct {
		layout                    Layout
		masterHost, localIP, want string
	}{
		{here, "", "", "127.0.0.1"},
		{here, "", "192.0.2.9", "192.0.2.9"},
		{apart, "", "", "192.0.2.1"},
		{apart, "", "127.0.0.1", "192.0.2.1"},
		{apart, "", "192.0.2.9", "192.0.2.9"},
		{apart, "192.0.2.8", "192.0.2.9", "192.0.2.8"},
		{apart, "127.0.1.1", "", "error"},
	} {
		t.Setenv("SPARK_MASTER_HOST", c.masterHost)
		t.Setenv("SPARK_LOCAL_IP", c.localIP)
		got, err := c.layout.MasterHost()
		if err != nil {
			got = "error"
		}
		if got != c.want {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
	if got, _ := apart.Reachable("0.0.0.0"); got != "192.0.2.1" {
		t.Errorf("workers are sent to %s", got)
	}
}

func TestADifferentSecretIsKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "secret")
	t.Setenv("ISKRA_SECRET_FILE", path)
	first := rpc.NewSecret()
	for range 2 {
		if former, err := first.Install(); former != "" || err != nil {
			t.Fatalf("got %q, %v", former, err)
		}
	}
	old, _ := os.ReadFile(path)
	former, err := rpc.NewSecret().Install()
	kept, _ := os.ReadFile(former)
	current, _ := os.ReadFile(path)
	if err != nil || string(kept) != string(old) || string(current) == string(old) {
		t.Errorf("the old secret was not moved to %q: %v", former, err)
	}
	if _, err := rpc.LoadSecret(); err != nil { // which refuses a file that others can read
		t.Error(err)
	}
}
