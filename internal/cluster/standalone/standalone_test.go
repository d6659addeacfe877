package standalone

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/rpc"
)

func writeFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestApplicationRunsAndLeavesNothing(t *testing.T) {
	c := newCluster(t, rpc.DefaultTimeout)
	c.addWorker()
	c.addWorker()
	app := cluster.Application{
		Name: "demo", Args: []string{"-n", "two words"}, Env: map[string]string{"VARIABLE": "set"},
		Files: []string{writeFile(t, "lookup.txt", "contents"), writeFile(t, "empty", "")},
	}
	d := c.submit(app)
	first, second := next(c, d.executors), next(c, d.executors)
	for _, e := range []testExecutor{first, second} {
		if e.AppID != d.AppID() || e.Host != "127.0.0.1" || e.Cores != 2 || e.Memory != 1<<30 ||
			!slices.Equal(e.Args, app.Args) || e.Variable != "set" || e.File != "contents" || e.ChildSaw != "" {
			t.Errorf("got %#v", e.greeting)
		}
	}
	if first.Executor == second.Executor {
		t.Errorf("both executors are called %s", first.Executor)
	}
	d.Close(true)
	c.awaitGone(first)
	c.awaitGone(second)
	c.await("an empty work folder", func() bool { return c.leftovers() == nil })

	fetched := strings.Count(c.log.String(), "fetching a file")
	again := c.submit(app)
	next(c, again.executors)
	next(c, again.executors)
	again.Close(false)
	if total := strings.Count(c.log.String(), "fetching a file"); fetched < 3 || total != fetched {
		t.Errorf("the first run fetched %d files, and the second %d", fetched, total-fetched)
	}

	if s := c.master.Summary(); s.URL != c.MasterURL || s.Cores != 4 || s.Memory != 2048 ||
		len(s.CompletedApps) != 2 || s.CompletedApps[0].State != "FINISHED" || s.CompletedApps[1].State != "FAILED" {
		t.Errorf("got %+v", s)
	}
}

func TestSecondApplicationWaitsAndIsToldWhy(t *testing.T) {
	c := newCluster(t, rpc.DefaultTimeout)
	c.addWorker()
	first := c.submit(cluster.Application{Name: "greedy"})
	second := c.submit(cluster.Application{ExecutorCores: 1, ExecutorMemory: 64 << 20})
	c.wantContains(next(c, second.waiting), "in use by greedy")
	first.Close(true)
	for range 2 {
		if e := next(c, second.executors); e.Cores != 1 || e.Memory != 64<<20 {
			t.Errorf("got %#v", e.Launch)
		}
	}
}

func TestConnectFailsClearly(t *testing.T) {
	c := newCluster(t, rpc.DefaultTimeout)
	try := func(s rpc.Secret, app cluster.Application) error {
		c.prepare(&app)
		_, err := Connect(t.Context(), c.MasterURL, s, app, newListener())
		return err
	}
	c.wantContains(try(rpc.NewSecret(), cluster.Application{}), "different secrets")
	c.wantContains(try(c.Secret, cluster.Application{CoresMax: 1, ExecutorCores: 2}), "spark.cores.max (1) is less than")
	c.wantContains(try(c.Secret, cluster.Application{Files: []string{t.TempDir()}}), "not a regular file")
	c.wantContains(try(c.Secret, cluster.Application{Files: []string{writeFile(t, "x", "1"), writeFile(t, "x", "2")}}), "two different files are named x")
	c.stopMaster()
	c.wantContains(try(c.Secret, cluster.Application{}), "cannot reach the master at "+c.MasterURL)
}

func TestEveryPortRefusesStrangers(t *testing.T) {
	c := newCluster(t, rpc.DefaultTimeout)
	d := c.submit(cluster.Application{})
	for _, addr := range []string{strings.TrimPrefix(c.MasterURL, "spark://"), d.Manager.(*manager).leases.Addr} {
		c.wantContains(addr, "127.0.0.1:")
		if _, err := rpc.Dial(t.Context(), addr, rpc.NewSecret()); !errors.Is(err, rpc.ErrWrongSecret) {
			t.Errorf("%s with a wrong secret: %v", addr, err)
		}
		plain, err := net.Dial("tcp", addr)
		if err != nil {
			t.Fatal(err)
		}
		plain.SetDeadline(time.Now().Add(eventually))
		io.WriteString(plain, "\x00\x10\x00\x00\x00{\"Standalone\":1}")
		if reply, err := io.ReadAll(plain); strings.Contains(string(reply), "Standalone") || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%s with no secret: %q, %v", addr, reply, err)
		}
		plain.Close()
	}
	config := c.workerConfig(c.logger())
	config.Secret = rpc.NewSecret()
	if err := runWorker(t.Context(), config); !errors.Is(err, rpc.ErrWrongSecret) {
		t.Errorf("a worker with a wrong secret: %v", err)
	}
}

func TestRebuildingTheBinaryDoesNotChangeLaterExecutors(t *testing.T) {
	c := newCluster(t, rpc.DefaultTimeout)
	binary := writeFile(t, "app", "#!/bin/sh\necho the original >&2; exit 7")
	d := c.submit(cluster.Application{Binary: binary})
	os.Rename(writeFile(t, "app", "rebuilt"), binary)
	c.addWorker()
	c.wantContains(next(c, d.ended).reason, "exit status 7: the original")
}
