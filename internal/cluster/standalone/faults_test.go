package standalone

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// wantEnded checks the next report, which must be about e.
func (c *testCluster) wantEnded(d *testDriver, e testExecutor, blameApp bool, reason ...string) {
	c.Helper()
	got := next(c, d.ended)
	if got.executor != e.Executor || got.blameApp != blameApp {
		c.Errorf("got %+v; want executor %s and blame %v", got, e.Executor, blameApp)
	}
	c.wantContains(got.reason, reason...)
}

func (c *testCluster) signal(pid int, signal syscall.Signal) {
	c.Helper()
	if err := syscall.Kill(pid, signal); err != nil {
		c.Fatal(err)
	}
}

func (c *testCluster) wantPrompt(since time.Time) {
	c.Helper()
	if took := time.Since(since); took > time.Second {
		c.Errorf("noticing took %v", took)
	}
}

func TestExecutorsAreReplacedHoweverTheyEnd(t *testing.T) {
	c := newCluster(t, rpc.DefaultTimeout)
	c.addWorker()
	d := c.submit(cluster.Application{})

	killed := next(c, d.executors)
	start := time.Now()
	c.signal(killed.PID, syscall.SIGTERM)
	c.wantEnded(d, killed, false, "signal: terminated")
	c.wantPrompt(start)
	c.awaitGone(killed)

	frozen := next(c, d.executors)
	c.signal(frozen.PID, syscall.SIGSTOP)
	d.Kill(frozen.Executor)
	c.wantEnded(d, frozen, false, "killed by the driver")
	c.awaitGone(frozen)

	// These had started well, so that more than ten of them is no reason to give up.
	for range 11 {
		crashed := next(c, d.executors)
		crashed.link.Send(0, nil)
		c.wantEnded(d, crashed, true, "exit status 2", "panic: crashed in a task")
		c.awaitGone(crashed)
	}
	next(c, d.executors)
}

func TestTenCrashesAtStartFailTheApplication(t *testing.T) {
	c := newCluster(t, rpc.DefaultTimeout)
	c.addWorker()
	d := c.submit(cluster.Application{Env: map[string]string{"CRASH": "1"}})
	c.wantContains(next(c, d.failed), "10 executors in a row", "exit status 2", "panic: crashed at start")
	want := []string{"/" + d.AppID()}
	for _, executor := range "0123456789" {
		folder := want[0] + "/" + string(executor)
		want = append(want, folder, folder+"/stderr")
	}
	if got := c.leftovers(); !slices.Equal(got, want) {
		t.Errorf("the work folder holds %v", got)
	}
}

func TestKilledWorkerLeavesNoProcessOrFile(t *testing.T) {
	c := newCluster(t, rpc.DefaultTimeout)
	w := c.addWorkerProcess()
	d := c.submit(cluster.Application{})
	e := next(c, d.executors)
	start := time.Now()
	w.Kill()
	c.wantEnded(d, e, false, "lost worker-")
	c.awaitWorkers(0)
	c.wantPrompt(start)
	c.awaitGone(e)
	c.await("an empty work folder", func() bool { return c.leftovers() == nil })
	c.addWorker()
	next(c, d.executors)
}

func TestStoppedWorkerEndsItsExecutors(t *testing.T) {
	c := newCluster(t, rpc.DefaultTimeout)
	stop := c.addWorker()
	d := c.submit(cluster.Application{})
	e := next(c, d.executors)
	stop()
	c.wantEnded(d, e, false, "its worker was stopped")
	c.awaitGone(e)
}

func TestFrozenWorkerIsDroppedAndRejoins(t *testing.T) {
	c := newCluster(t, shortTimeout)
	w := c.addWorkerProcess()
	d := c.submit(cluster.Application{})
	e := next(c, d.executors)
	c.signal(w.Pid, syscall.SIGSTOP)
	c.wantEnded(d, e, false, rpc.ErrSilent.Error())
	c.awaitWorkers(0)
	c.signal(w.Pid, syscall.SIGCONT)
	c.awaitGone(e)
	if replacement := next(c, d.executors); replacement.Executor == e.Executor {
		t.Errorf("the name %s was used twice", e.Executor)
	}
}

func TestKilledDriverEndsEvenAFrozenExecutorWithNoMaster(t *testing.T) {
	c := newCluster(t, rpc.DefaultTimeout)
	c.addWorker()
	r := c.role
	r.App = new(cluster.Application)
	executors := c.prepare(r.App)
	driver := c.spawn(r)
	e := next(c, executors)
	c.signal(e.PID, syscall.SIGSTOP)
	c.stopMaster()
	driver.Kill()
	c.awaitGone(e)
	c.await("an empty work folder", func() bool { return c.leftovers() == nil })
}

func TestExecutorsOutliveTheMaster(t *testing.T) {
	c := newCluster(t, rpc.DefaultTimeout)
	c.addWorker()
	c.addWorker()
	d := c.submit(cluster.Application{CoresMax: 2})
	survivor, victim := next(c, d.executors), next(c, d.executors)

	c.stopMaster()
	d.Kill(victim.Executor)
	c.wantEnded(d, victim, false, "killed by the driver")
	time.Sleep(2 * strandedTime) // one executor is enough to keep the application going
	c.startMaster()

	if replacement := next(c, d.executors); replacement.Executor != "2" || replacement.Cores != 1 {
		t.Errorf("got %#v", replacement.Launch)
	}
	c.awaitWorkers(2)
	s := c.master.Summary()
	if s.CoresUsed != 2 || len(s.ActiveApps) != 1 || s.ActiveApps[0].ID != d.AppID() {
		t.Errorf("got %+v", s)
	}
	if !alive(survivor.PID) || len(d.ended)+len(d.failed) > 0 {
		t.Error("the restart disturbed the application")
	}
}

func TestNoMasterAndNoExecutorsFails(t *testing.T) {
	c := newCluster(t, rpc.DefaultTimeout)
	d := c.submit(cluster.Application{})
	c.stopMaster()
	c.wantContains(next(c, d.failed), "no master and no executors", c.MasterURL)
}
