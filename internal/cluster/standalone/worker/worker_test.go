package worker

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/logfile"
)

func TestJoinsWhicheverMasterLeads(t *testing.T) {
	r := newRig(t)
	standby, opened := r.listen(), 0
	r.start(Config{MasterURL: standby.Addr().String() + "," + r.port.Addr().String(), OpenPage: func(host string) (string, error) {
		opened++
		return "http://" + host + ":8081", nil
	}})
	conn := r.accept(standby)
	r.expect[protocol.RegisterWorker](conn)
	conn.Send(protocol.Standby{})
	conn.Close()
	if request := r.admit(); request.Page != "http://127.0.0.1:8081" {
		t.Errorf("got %+v", request)
	}

	lease := r.grant("g")
	lease.Send(protocol.Assign{Executor: "0", Name: "demo", Binary: r.script("exec cat <&3")})
	lease.Send(r.files.Answer(r.expect[protocol.Fetch](lease)))
	r.awaitOutput("app-1/0", `"Page":"http://127.0.0.1:8081/#/logs/app-1/0"`)
	r.await("a running executor", func() bool { return r.worker.Summary().Executors[0].State == "RUNNING" })
	s := r.worker.Summary()
	want := ProcessSummary{ID: "0", AppID: "app-1", Name: "demo", Cores: 2, Memory: 128, State: "RUNNING", StartTime: s.Executors[0].StartTime, Logs: "app-1/0"}
	if s.Executors[0] != want || s.CoresUsed != 2 || s.MemoryUsed != 128 || s.State != "ALIVE" || opened != 1 {
		t.Errorf("got %+v, and %d pages", s, opened)
	}
}

func TestPageThatCannotOpenEndsTheWorker(t *testing.T) {
	r, failure := newRig(t), errors.New("no free port")
	r.start(Config{MasterURL: r.port.Addr().String(), OpenPage: func(string) (string, error) { return "", failure }})
	r.accept(r.port)
	if err := <-r.ended; err != failure {
		t.Errorf("got %v", err)
	}
}

func TestDecommissioningTellsEveryLease(t *testing.T) {
	r := startRig(t)
	running, late := r.grant("running"), r.grant("late")
	running.Send(protocol.Assign{Executor: "0", Binary: r.script(idle)})
	running.Send(r.files.Answer(r.expect[protocol.Fetch](running)))
	r.awaitOutput("app-1/0", "started")

	r.master.Send(protocol.Decommission{})
	r.expect[protocol.Decommission](r.master)
	r.expect[protocol.Decommission](running)
	r.master.Send(protocol.Grant{ID: "crossed"})
	if end := r.expect[protocol.GrantEnded](r.master); end.Grant != "crossed" || end.FailedToStart {
		t.Errorf("got %+v", end)
	}

	// This one is killed while it waits for its binary, which is no failure to start.
	late.Send(protocol.Assign{Executor: "1", Binary: r.script("another")})
	for r.expect[protocol.Message](late) != (protocol.Decommission{}) {
	}
	late.Send(protocol.Kill{})
	if end := r.expect[protocol.GrantEnded](r.master); end != (protocol.GrantEnded{Grant: "late", Reason: "killed by the driver"}) {
		t.Errorf("got %+v", end)
	}
	if log, err := r.worker.ReadLog("app-1/1", "stdout", -1, 0); err != nil || log.Size != 0 {
		t.Errorf("the log of an executor that printed nothing: %+v, %v", log, err)
	}

	running.Send(protocol.Kill{})
	if end := r.expect[protocol.Ended](running); end.Reason != "killed by the driver" {
		t.Errorf("got %+v", end)
	}
	r.must(<-r.ended)
	if r.ctx.Err() != nil || r.worker.Summary().State != "DECOMMISSIONED" {
		t.Error("the worker did not stop by itself")
	}
	r.wantLeft("app-1/0/.iskra", "app-1/0/stdout")
}

func TestDecommissioningRunsOutOfTime(t *testing.T) {
	r := startRig(t, forceKillKey+"=50ms")
	r.launch(launchOf(r.script(idle)))
	r.worker.Decommission()
	r.expect[protocol.Decommission](r.master)
	r.wantEnd(protocol.DriverError, forceKillKey)
	r.must(<-r.ended)
}

func TestSettings(t *testing.T) {
	for properties, want := range map[string]logfile.Policy{
		"":                                   {MaxSize: 16 << 20, Keep: 10},
		"strategy=":                          {Keep: 10},
		"maxSize=1000 maxRetainedFiles=-1":   {MaxSize: 1000, Keep: -1},
		"strategy=time":                      {Every: 24 * time.Hour, Keep: 10},
		"strategy=time time.interval=hourly": {Every: time.Hour, Keep: 10},
		"strategy=time time.interval=90":     {Every: 90 * time.Second, Keep: 10},
	} {
		s, err := readSettings(confOf(strings.Fields(rolling + strings.ReplaceAll(properties, " ", " "+rolling))...))
		if err != nil || s.logs != want {
			t.Errorf("%s: got %+v, %v", properties, s.logs, err)
		}
	}
	for _, bad := range []string{
		rolling + "strategy=lines", rolling + "maxSize=0", rolling + "time.interval=weekly " + rolling + "strategy=time",
		"spark.worker.cleanup.interval=0", "spark.worker.cleanup.appDataTtl=-1", signalKey + "=KILL",
	} {
		key, _, _ := strings.Cut(bad, "=")
		if _, err := readSettings(confOf(strings.Fields(bad)...)); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}
