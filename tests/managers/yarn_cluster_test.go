//go:build managers

package managers

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/vfs"
	"github.com/iskra-engine/iskra/internal/vfs/vos"
	_ "github.com/iskra-engine/iskra/storage"
	"github.com/iskra-engine/iskra/tests/harness"
	"github.com/iskra-engine/iskra/tests/harness/stores"
)

// A yarnCluster is real YARN as a manager. What it reports comes from the resource manager itself.
type yarnCluster struct {
	*stores.Yarn
	env []string
}

const yarnStaging = "/user/ada/.sparkStaging"

func (y yarnCluster) Site(t *testing.T) *harness.Site {
	site := harness.Local(t).With("HADOOP_CONF_DIR="+y.ConfDir, "HADOOP_USER_NAME=ada").With(y.env...)
	site.Master = "yarn"
	site.SetDefaults("spark.pyspark.python=" + harness.Python(t))
	t.Cleanup(func() {
		for _, path := range y.logs(y.latest(t), "*", "stderr") {
			if text, _ := os.ReadFile(path); t.Failed() && len(text) > 0 {
				t.Logf("%s:\n%s", path, text)
			}
		}
	})
	return site
}

func (y yarnCluster) NoWait() string { return "spark.yarn.submit.waitAppCompletion=false" }

func (y yarnCluster) fields(t *testing.T, words ...string) []string {
	t.Helper()
	if answer := y.Ask(t, words...); answer != "" {
		return strings.Split(answer, "\t")
	}
	return nil
}

// latest returns the newest application's ID.
func (y yarnCluster) latest(t *testing.T) string {
	all := append([]string{""}, y.fields(t, "applications")...)
	return all[len(all)-1]
}

type yarnReport struct {
	name, user, queue, state, status, diagnostics, tracking, kind, tags, priority, attempts string
}

func (y yarnCluster) report(t *testing.T, id string) yarnReport {
	f := y.fields(t, "report", id)
	return yarnReport{f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7], f[8], f[9], f[10]}
}

func (r yarnReport) ended() bool {
	return slices.Contains([]string{"FINISHED", "FAILED", "KILLED"}, r.state)
}

type yarnContainer struct {
	isMaster         bool
	name, host, size string
}

// containers returns those of the newest application, with its master's first.
func (y yarnCluster) containers(t *testing.T) (all []yarnContainer) {
	if id := y.latest(t); id != "" {
		for _, line := range y.fields(t, "containers", id) {
			f := strings.SplitN(line, " ", 4)
			all = append(all, yarnContainer{f[0] == "true", f[1], f[2], f[3]})
		}
	}
	return all
}

func (y yarnCluster) Executors(t *testing.T) (names []string) {
	for _, c := range y.containers(t) {
		if !c.isMaster {
			names = append(names, c.name)
		}
	}
	return names
}

func (y yarnCluster) TakeAway(t *testing.T, container string) { y.Ask(t, "preempt", container) }

func (y yarnCluster) staged(t *testing.T) []string {
	return strings.Fields(y.Files.Ask(t, "list", yarnStaging))
}

func (y yarnCluster) Leftovers(t *testing.T) []string {
	left := slices.Concat(y.staged(t), y.Executors(t))
	if id := y.latest(t); id != "" && !y.report(t, id).ended() {
		left = append(left, id)
	}
	folders, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range folders {
		if folder, _ := os.Readlink(link); strings.HasPrefix(folder, y.Dir+"/") {
			left = append(left, link+" "+folder)
		}
	}
	return left
}

// Listed has the reports, and what the node managers' pages show of how containers were launched.
func (y yarnCluster) Listed(t *testing.T) string {
	listed := y.Ask(t, "report", y.latest(t))
	for _, path := range y.logs(y.latest(t), "*", "*") {
		if text, _ := os.ReadFile(path); filepath.Base(path) != "stdout" {
			listed += string(text)
		}
	}
	if !strings.Contains(listed, "ISKRA_RUNNER") {
		t.Error("no container's script is among the logs")
	}
	return listed
}

func (y yarnCluster) logs(id, container, name string) []string {
	paths, _ := filepath.Glob(filepath.Join(y.Dir, "*", "log", id, container, name))
	return paths
}

func (y yarnCluster) Output(t *testing.T, id string) (output string) {
	for _, path := range y.logs(id, "*_000001", "stdout") {
		text, _ := os.ReadFile(path)
		output += string(text)
	}
	return output
}

// write makes a file on HDFS, without Kerberos.
func (y yarnCluster) write(t *testing.T, path, text string) {
	t.Helper()
	ctx := vfs.WithSettings(context.Background(), y.Files.Properties)
	if err := errors.Join(vos.MkdirAll(ctx, vfs.Dir(path)), vos.WriteFile(ctx, path, []byte(text), fs.ModePerm)); err != nil {
		t.Fatal(err)
	}
}
