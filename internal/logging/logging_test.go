package logging

import (
	"bytes"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/conf"
)

// confFolder returns a function that writes a file in a new conf folder.
func confFolder(t *testing.T) func(name, text string) {
	dir := t.TempDir()
	t.Setenv("SPARK_CONF_DIR", dir)
	t.Setenv(levelVariable, "")
	t.Cleanup(func() { Set("INFO") })
	return func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLevelsInLog4jFiles(t *testing.T) {
	write := confFolder(t)
	t.Setenv("LEVEL", "error")
	for text, want := range map[string]string{
		"":                                   "",
		"# rootLogger.level = warn":          "",
		"\ufeffrootLogger.level = warn \r\n": "WARN",
		"rootLogger = Debug, console":        "DEBUG",
		"log4j.rootCategory=ERROR, console":  "ERROR",
		`rootLogger.level = "warn" # quiet`:  "WARN",
		"pattern=\xbb %m\nrootLogger=off":    "OFF",
		"log4j.rootLogger=OFF":               "OFF",
		"log4j.rootCategory=, console":       "",
		"log4j.rootLogger=INFO\nlog4j.logger.org.apache.spark=WARN\nlog4j.logger.org=ERROR":          "WARN",
		"log4j.rootLogger=INFO\nlog4j.logger.org.apache.spark.repl.Main=WARN":                        "INFO",
		"rootLogger.level=info\nlogger.s.name=org.apache.spark\nlogger.s.level=fatal":                "FATAL",
		"rootLogger.level=info\nlogger.repl.name=org.apache.spark.repl.Main\nlogger.repl.level=warn": "INFO",
		"root.logger=WARN,console\nlog4j.rootLogger=${root.logger}":                                  "WARN",
		"property.l=trace\nrootLogger.level=${sys:l}":                                                "TRACE",
		"rootLogger.level=${env:LEVEL:-info}":                                                        "ERROR",
		"rootLogger.level=${env:NO_SUCH_LEVEL:-warn}":                                                "WARN",
	} {
		write("log4j.properties", text)
		if got, err := chosen(conf.New()); got != want || err != nil {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"rootLogger.level=loud", "a=${a}\nrootLogger.level=${a}"} {
		write("log4j.properties", text)
		if _, err := chosen(conf.New()); err == nil || !strings.Contains(err.Error(), "log4j.properties: there is no log level") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestADriverPassesOnWhatItChose(t *testing.T) {
	write, c := confFolder(t), conf.New()
	expect := func(want string, level slog.Level) {
		t.Helper()
		env := map[string]string{}
		if err := Configure(c, env); err != nil || env[levelVariable] != want {
			t.Errorf("executors are told %q, %v; want %q", env, err, want)
		}
		if log := slog.Default(); !log.Enabled(t.Context(), level) || log.Enabled(t.Context(), level-1) {
			t.Errorf("the level is not %v", level)
		}
	}
	write("log4j2.properties.template", "rootLogger.level=off")
	expect("", slog.LevelInfo)
	write("log4j.properties", "log4j.rootCategory=WARN, console")
	expect("WARN", slog.LevelWarn)
	write("log4j2.properties", "rootLogger.level=error")
	expect("ERROR", slog.LevelError)
	c.Set(levelKey, "debug")
	expect("DEBUG", slog.LevelDebug)
	c.Set(levelKey, "quiet")
	if err := Configure(c, nil); err == nil || !strings.Contains(err.Error(), levelKey) {
		t.Errorf("a level that does not exist gives %v", err)
	}
}

func TestAnExecutorStartsAtTheLevelThatItIsTold(t *testing.T) {
	if os.Getenv("AS_EXECUTOR") != "" {
		slog.Info("chatter")
		slog.Warn("trouble")
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run="+t.Name())
	cmd.Env = append(os.Environ(), "AS_EXECUTOR=1", levelVariable+"=WARN")
	if output, err := cmd.CombinedOutput(); err != nil || bytes.Contains(output, []byte("chatter")) || !bytes.Contains(output, []byte("trouble")) {
		t.Errorf("%v: %s", err, output)
	}
}

func TestADaemonFollowsItsConf(t *testing.T) {
	write := confFolder(t)
	var out bytes.Buffer
	f := &follower{log: slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{Level: &Level})), started: true}
	for _, step := range []struct {
		text, logged string
		level        slog.Level
	}{
		{"rootLogger.level=warn", `msg="log level changed" to=WARN`, slog.LevelWarn},
		{"rootLogger.level=wran", "the log level stays as it is", slog.LevelWarn},
		{"", "to=INFO", slog.LevelInfo},
	} {
		out.Reset()
		write("log4j2.properties", step.text)
		f.refresh()
		f.refresh()
		if Level.Level() != step.level || strings.Count(out.String(), "\n") != 1 || !strings.Contains(out.String(), step.logged) {
			t.Errorf("after %q the level is %v, and the log has %q", step.text, Level.Level(), &out)
		}
	}
}
