//go:build zookeeper

package zookeeper

import (
	"encoding/json/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/standalone/master"
	"github.com/iskra-engine/iskra/internal/rpc"
	"github.com/iskra-engine/iskra/tests/harness"
)

// A pair is a cluster with two masters, of which a leads at first, and two workers.
type pair struct {
	*harness.Cluster
	t    *testing.T
	a, b *contender
	sum  string
}

type contender struct {
	*harness.Process
	pair                 *pair
	zooKeeper, addr, dir string
}

func newPair(t *testing.T) *pair {
	return &pair{Cluster: harness.NewCluster(t), t: t, sum: harness.Build(t, "./testdata/sum")}
}

// startPair takes the address by which each master reaches ZooKeeper.
func startPair(t *testing.T, viaA, viaB string) *pair {
	p := newPair(t)
	p.a = p.addMaster("a", viaA)
	p.a.awaitStatus(master.StatusAlive)
	p.b = p.addMaster("b", viaB)
	p.b.AwaitLog(`msg="standing by" leader=` + p.a.addr)
	p.Master = "spark://" + p.a.addr + "," + p.b.addr
	p.AddWorker(3)
	p.AddWorker(3)
	return p
}

func (p *pair) addMaster(name, zooKeeper string) *contender {
	m := &contender{pair: p, zooKeeper: zooKeeper, addr: "127.0.0.1:0", dir: p.Path(name)}
	m.start()
	return m
}

func (m *contender) start() {
	m.Process = m.pair.LaunchMaster(strings.TrimPrefix(m.addr, "127.0.0.1:"),
		"spark.deploy.recoveryMode=ZOOKEEPER", "spark.deploy.zookeeper.url="+m.zooKeeper, "spark.deploy.recoveryDirectory="+m.dir)
	m.addr = strings.TrimPrefix(m.AwaitLog(`msg="master ready"`).Field("url"), "spark://")
}

// summary is empty if the master hangs up, as it does when it steps down.
func (m *contender) summary() (s master.Summary) {
	ctx := m.pair.t.Context()
	if conn, err := protocol.Dial(ctx, m.addr, m.pair.Secret(), rpc.DefaultTimeout); err == nil {
		defer conn.Close()
		reply, _ := protocol.Call[protocol.Summary](ctx, conn, protocol.AskSummary{})
		json.Unmarshal(reply.JSON, &s)
	}
	return s
}

func (m *contender) awaitStatus(status string) {
	m.pair.t.Helper()
	harness.Eventually(m.pair.t, m.addr+" to be "+status, func() bool { return m.summary().Status == status })
}

// awaitCluster returns the summary once the master leads both workers, and has recovered.
func (m *contender) awaitCluster() (s master.Summary) {
	m.pair.t.Helper()
	harness.Eventually(m.pair.t, m.addr+" to lead the workers", func() bool {
		s = m.summary()
		return s.Status == master.StatusAlive && s.AliveWorkers == 2
	})
	return s
}

func (m *contender) files() []string {
	files, _ := filepath.Glob(filepath.Join(m.dir, "mirror", "[0-9a-f]*"))
	return files
}

var modest = []string{"spark.cores.max=1", "spark.executor.memory=128m", "spark.driver.memory=128m"}

func (p *pair) run(hold ...string) *harness.App {
	return p.Start(p.sum, harness.Scenario{Name: "sum", Hold: hold, Conf: modest})
}

func (p *pair) wantSum(app *harness.App) {
	p.t.Helper()
	if app.Open("task", "end"); app.Succeeds() != "10\n" {
		p.t.Errorf("got %q", &app.Stdout)
	}
}

// supervise returns a driver that has done its job, and waits at its end.
func (p *pair) supervise() (app *harness.App, id string) {
	app = p.Start(p.sum, harness.Scenario{
		Name: "sum", Hold: []string{"end"}, Conf: modest, Flags: []string{"--deploy-mode", "cluster", "--supervise", harness.WaitForDriver},
	})
	app.Await("end")
	return app, app.DriverID()
}

// survives checks that the work in hand goes on undisturbed through a fault, after which next leads.
func (p *pair) survives(fault func(), next func() *contender) {
	p.t.Helper()
	harness.AwaitGone(p.t, p.Executors()...)
	running := p.run("task")
	running.Await("task")
	supervised, id := p.supervise()
	executors := slices.DeleteFunc(p.Executors(), func(pid int) bool { return !harness.Alive(pid) })

	fault()
	p.wantSum(p.run()) // it is submitted while nobody leads
	leader := next()
	s := leader.awaitCluster()
	if len(s.ActiveApps) != 2 || len(s.ActiveDrivers) != 1 || s.ActiveDrivers[0].Attempt != 0 || s.ActiveDrivers[0].State != "RUNNING" {
		p.t.Errorf("after the fault: %+v", s)
	}
	if len(executors) != 2 || slices.ContainsFunc(executors, func(pid int) bool { return !harness.Alive(pid) }) {
		p.t.Error("an executor did not survive")
	}
	p.wantSum(running)
	supervised.Open("end")
	supervised.Succeeds()
	if ends, state := len(supervised.Arrivals("end")), p.DriverState(id); ends != 1 || state != "FINISHED" {
		p.t.Errorf("the supervised driver ran %d times, and is %s", ends, state)
	}
}

func TestStandbyTakesOverFromAKilledLeaderAndHandsBack(t *testing.T) {
	z := startZooKeeper(t)
	p := startPair(t, z.addr, z.addr)
	if s := p.b.summary(); s.Status != master.StatusStandby || len(s.Workers) > 0 {
		t.Errorf("the second master says %+v", s)
	}
	for _, m := range []*contender{p.a, p.b} {
		harness.Eventually(t, "an idle master to take at most 30 MB", func() bool { return harness.ResidentMemory(t, m.PID()) <= 30<<20 })
	}
	p.wantSum(p.run())
	p.survives(p.a.Kill, func() *contender { return p.b })

	p.a.start()
	p.a.AwaitLog(`msg="standing by" leader=` + p.b.addr)
	p.b.Signal(syscall.SIGTERM)
	p.b.Succeeds()
	s := p.a.awaitCluster()
	if len(s.CompletedApps) != 4 || len(s.CompletedDrivers) != 1 || slices.ContainsFunc(s.CompletedApps, func(a master.AppSummary) bool { return a.State != "FINISHED" }) {
		t.Errorf("after two take-overs: %+v", s)
	}
}

func TestFrozenLeaderIsReplacedAndStepsDownWhenItWakes(t *testing.T) {
	z := startZooKeeper(t)
	p := startPair(t, z.addr, z.addr)
	p.survives(func() {
		p.a.Signal(syscall.SIGSTOP)
		harness.AwaitStopped(t, p.a.PID())
	}, func() *contender {
		p.b.awaitCluster()
		p.a.Signal(syscall.SIGCONT)
		p.a.AwaitLog(`msg="standing by" leader=` + p.b.addr)
		p.a.awaitStatus(master.StatusStandby)
		return p.b
	})
}

func TestLeaderCutOffFromZooKeeperStepsDown(t *testing.T) {
	z := startZooKeeper(t)
	cable := z.cable(0)
	p := startPair(t, cable.addr, z.addr)
	var mend func()
	p.survives(func() {
		mend = cable.cut()
		p.a.awaitStatus(master.StatusStandby)
	}, func() *contender { return p.b })
	mend()
	p.a.AwaitLog(`msg="standing by" leader=` + p.b.addr)
}

func TestClusterOutlastsZooKeeper(t *testing.T) {
	z := startZooKeeper(t)
	p := startPair(t, z.addr, z.addr)
	p.survives(func() {
		z.Kill()
		p.a.awaitStatus(master.StatusStandby)
		p.a.AwaitLog(`msg="waiting for ZooKeeper"`)
		z.start()
	}, func() *contender {
		if p.a.summary().Status == master.StatusStandby { // it was too slow to keep its session
			return p.b
		}
		return p.a
	})
}

func TestMasterMayStartBeforeZooKeeper(t *testing.T) {
	z := newZooKeeper(t)
	m := newPair(t).addMaster("a", z.addr)
	m.AwaitLog(`msg="waiting for ZooKeeper"`)
	m.awaitStatus(master.StatusStandby)
	z.start()
	m.awaitStatus(master.StatusAlive)

	stranger := harness.Local(t).LaunchMaster("0", "spark.deploy.recoveryMode=ZOOKEEPER", "spark.deploy.zookeeper.url="+z.addr)
	if log := stranger.EndsWithStatus(1); !strings.Contains(log, "denies access to /spark/iskra") {
		t.Errorf("a master with another secret said %s", log)
	}
}

// relaunches kills a driver's worker, and checks that a new one, with nothing in its cache, runs it to its end.
func (p *pair) relaunches(app *harness.App, id string) {
	p.t.Helper()
	for _, w := range p.Workers {
		w.Kill()
	}
	fresh := p.AddWorker(3)
	if on, _ := p.AwaitDriver(id, 1); on != fresh {
		p.t.Error("the driver was relaunched on a dead worker")
	}
	app.Await("end")
	app.Open("end")
	if app.Succeeds(); fresh.DriverFile(id, "stdout") != "10\n" {
		p.t.Errorf("the driver printed %q", fresh.DriverFile(id, "stdout"))
	}
}

func TestSupervisedDriverOutlivesTheLeadersMachineAndItsOwn(t *testing.T) {
	z := startZooKeeper(t)
	p := startPair(t, z.addr, z.addr)
	app, id := p.supervise()
	p.a.Kill()
	os.RemoveAll(p.a.dir)
	p.b.awaitCluster()

	// A replacement for the lost machine is given the files too.
	p.a.start()
	harness.Eventually(t, "the new standby to have the binary", func() bool { return len(p.a.files()) == 1 })
	p.relaunches(app, id)
	harness.Eventually(t, "both masters to free it", func() bool { return len(p.a.files())+len(p.b.files()) == 0 })
}

func TestLeaderThatMissedASubmissionGetsItsFilesFromAStandby(t *testing.T) {
	z := startZooKeeper(t)
	p := startPair(t, z.addr, z.addr)
	p.b.Kill()
	app, id := p.supervise()
	p.a.AwaitLog(`msg="driver submitted"`)
	p.a.Kill()
	p.b.start()
	if p.b.awaitCluster(); len(p.b.files()) > 0 {
		t.Fatal("the new leader has the binary, so this tests nothing")
	}
	p.a.start()
	p.a.AwaitLog(`msg="standing by"`)
	p.relaunches(app, id)
}
